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

// lockedMerge is a git alias that fast-forwards HEAD from one commit to another, and holds the index's lock from start
// to end. Git merge alone reads the index before it locks it, and so undoes a git add that comes in between.
//
// --squash updates the files and the index, and leaves the branch. That moves last, so a power cut can leave the work
// staged, but never staged in reverse. As one process, the alias also finishes if the runner is killed.
const lockedMerge = `!f() {
	PATH=$PATH:/usr/bin:/bin
	dir=$(git rev-parse --absolute-git-dir) || return
	index=$dir/index copy=$dir/index.errand message=$dir/SQUASH_MSG
	trap : HUP INT TERM
	(set -C; : >"$index.lock") || return 75
	trap 'rm -f "$copy" "$index.lock"' EXIT
	rm -f "$copy" "$copy.lock"
	[ "$(git rev-parse HEAD)" = "$1" ] || return
	[ ! -e "$index" ] || cp -p "$index" "$copy" || return
	[ ! -e "$message" ] || mv -f "$message" "$message.errand"
	GIT_INDEX_FILE=$copy git merge --quiet --ff-only --squash --no-autostash --no-overwrite-ignore --no-verify-signatures "$2"
	status=$?
	rm -f "$message"
	[ ! -e "$message.errand" ] || mv -f "$message.errand" "$message"
	[ $status = 0 ] && mv -f "$copy" "$index" && git update-ref -m "$GIT_REFLOG_ACTION: Fast-forward" HEAD "$2" "$1"
}; f`

const (
	// exitLocked is lockedMerge's exit status when it cannot create the lock. An editor's git status often holds that for a moment.
	exitLocked = 75
	lockTries  = 20
	lockWait   = 100 * time.Millisecond
)

// mergeInCheckout fast-forwards the branch that is checked out in a folder, with its files.
func mergeInCheckout(ctx context.Context, dir string, b Branch, from, to string) error {
	// The person's options for merges into this branch, such as --squash, are not meant for this one.
	g := shadowgit.NewUserGit(dir).Detached().WithEnv("GIT_REFLOG_ACTION=merge (errand land)").
		WithConfig("branch."+b.Name+".mergeOptions=", "submodule.recurse=false", "alias.locked-merge="+lockedMerge)
	for try := 1; ; try++ {
		if current, _ := g.Text(ctx, "symbolic-ref", "--quiet", "HEAD"); current != b.Ref() {
			return fmt.Errorf("git says that %s is checked out in %s, and it is not; run git worktree prune if that folder is gone", b, dir)
		}
		_, err := g.Text(ctx, "locked-merge", from, to)
		if err == nil {
			return nil
		}
		if !isLocked(err) || try == lockTries {
			// The shell begins its own errors with the whole alias.
			reason := strings.NewReplacer("git locked-merge: ", "", lockedMerge[1:], "sh").Replace(err.Error())
			return fmt.Errorf("%s is checked out in %s, where %s, and land again. Nothing was changed.\n%s", b, dir, explainRefusal(err), reason)
		}
		time.Sleep(lockWait)
	}
}

func isLocked(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == exitLocked && strings.Contains(err.Error(), "exist")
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
