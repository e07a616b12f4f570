package branches

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/errand/errand/internal/local/shadowgit"
)

// lockedMerge is a git alias for git merge that holds the index's lock from start to end. Git merge alone reads the index
// before it locks it, and so undoes a git add that comes in between. As one process, the alias also releases the lock if
// the runner is killed.
const lockedMerge = `!f() {
	index=$(git rev-parse --path-format=absolute --git-path index) || return
	copy=$index.errand
	trap : HUP INT TERM
	(set -C; : >"$index.lock") || return 75
	rm -f "$copy" "$copy.lock"
	if [ ! -e "$index" ] || cp -p "$index" "$copy"; then
		GIT_INDEX_FILE=$copy git merge "$@"
		status=$?
		[ ! -e "$copy" ] || mv -f "$copy" "$index" || status=1
	else
		status=1
	fi
	rm -f "$copy" "$index.lock"
	return $status
}; f`

const (
	// exitLocked is lockedMerge's exit status when another program holds the lock, as an editor's git status often does.
	exitLocked = 75
	lockTries  = 20
	lockWait   = 100 * time.Millisecond
)

// mergeInCheckout fast-forwards the branch that is checked out in a folder, with its files.
func mergeInCheckout(ctx context.Context, dir string, b Branch, to string) error {
	// The person's options for merges into this branch, such as --squash, are not meant for this one.
	g := shadowgit.NewUserGit(dir).WithEnv("GIT_REFLOG_ACTION=merge (errand land)").
		WithConfig("branch."+b.Name+".mergeOptions=", "submodule.recurse=false", "alias.locked-merge="+lockedMerge)
	for try := 1; ; try++ {
		if current, _ := g.Text(ctx, "symbolic-ref", "--quiet", "HEAD"); current != b.Ref() {
			return fmt.Errorf("git says that %s is checked out in %s, and it is not; run git worktree prune if that folder is gone", b, dir)
		}
		_, err := g.Text(ctx, "locked-merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to)
		if err == nil {
			return nil
		}
		if !isLocked(err) || try == lockTries {
			return fmt.Errorf("%s is checked out in %s, where %s, and land again. Nothing was changed.\n%w", b, dir, explainRefusal(err), err)
		}
		time.Sleep(lockWait)
	}
}

func isLocked(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == exitLocked
}

func explainRefusal(err error) string {
	switch {
	case isLocked(err):
		return "another git command holds the index's lock; let it finish, or delete index.lock if none is running"
	case strings.Contains(err.Error(), "would be overwritten"), strings.Contains(err.Error(), "would be removed"):
		return "uncommitted work is in the way; commit or stash it"
	default:
		return "git refused to update it; see its reason below"
	}
}
