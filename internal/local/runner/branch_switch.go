package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/shadowgit"
)

// switchCommand matches the commands with which an agent changes branch.
var switchCommand = regexp.MustCompile(`\b(git\b[^;&|\n]*\b(checkout|switch)|gh pr checkout)\b`)

// sawCommand notes whether the agent runs a command that changes branch.
func (r *recorder) sawCommand(command string) {
	if switchCommand.MatchString(command) {
		r.switching.Store(true)
	}
}

// switchesSince returns what is checked out now, and the switches of branch that led there.
func (r *recorder) switchesSince(ctx context.Context, before shadowgit.Position) (shadowgit.Position, []shadowgit.Switch) {
	type found struct {
		now      shadowgit.Position
		switches []shadowgit.Switch
	}
	f, err := inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) (found, error) {
		now := repo.Position(ctx)
		return found{now, repo.Switches(ctx, before, now)}, ctx.Err()
	})
	if err != nil {
		return before, nil
	}
	return f.now, f.switches
}

// branches returns the names of the project's branches, for telling later which are new.
func (r *recorder) branches(ctx context.Context) []string {
	names, _ := inShadow(ctx, r.shadows.of(r.Dir), func(ctx context.Context, repo *shadowgit.Repo) ([]string, error) {
		return repo.Branches(ctx)
	})
	return names
}

// holdIfSwitchedByPerson holds the queue, so that its next prompt does not run on a branch that it was not meant for.
// Git does not record who switched. It was the agent only if that could write, and then if it ran such a command, if
// its prompt has one with the branch's name, or if the branch is new and starts where the work was.
func (r *recorder) holdIfSwitchedByPerson(now shadowgit.Position, switches []shadowgit.Switch) {
	s, last := r.Open, switches[len(switches)-1]
	named := regexp.MustCompile(switchCommand.String() + `[^;&|\n]*[\s'"]` + regexp.QuoteMeta(now.Name()) + `($|[^\w/-])`)
	isNew := now.Branch != "" && last.From == last.To && !slices.Contains(s.Branches, now.Branch)
	if r.Worktree || (!s.Idle && (r.switching.Load() || named.MatchString(s.Prompt) || isNew)) {
		return
	}
	r.switchedFrom = cmp.Or(r.switchedFrom, s.Position)
	r.holdQueue(fmt.Sprintf("the project's folder was switched from %q to %q during this prompt; "+
		"check out the branch that the next prompts are meant for, then resume the queue", s.Position.Name(), now.Name()))
}

// attemptEnd is where the repository stood when the session's latest attempt ended, for a retry to compare.
type attemptEnd struct {
	SubtaskID string             `json:"subtaskId"`
	Position  shadowgit.Position `json:"position"`
}

func (s sessionFolder) attemptEndFile() string { return filepath.Join(string(s), "position.json") }

func (r *recorder) savePosition(s *subtask) {
	if r.Worktree || s.Position.Commit == "" {
		return
	}
	data, err := json.Marshal(attemptEnd{s.ID, cmp.Or(r.switchedFrom, s.Position)}) // A retry must hold the queue too.
	if err == nil {
		err = atomicfile.Replace(r.session.attemptEndFile(), data, atomicfile.Private)
	}
	if err != nil {
		r.log.Warn("cannot note the branch, so a retry will not notice a switch", "reason", err)
	}
}

// savedPosition is empty if the subtask's earlier attempts left none.
func (r *recorder) savedPosition(subtaskID string) shadowgit.Position {
	var end attemptEnd
	if data, err := os.ReadFile(r.session.attemptEndFile()); err != nil || json.Unmarshal(data, &end) != nil || end.SubtaskID != subtaskID {
		return shadowgit.Position{}
	}
	return end.Position
}
