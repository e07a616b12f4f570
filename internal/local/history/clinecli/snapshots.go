package clinecli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/gitread"
)

// Why a prompt has no diff.
const (
	reasonNoFolder    = "The session's manifest is missing or names no folder, so its checkpoints cannot be found."
	reasonNone        = "Cline took no checkpoints in this session."
	reasonNoneBefore  = "Cline took no checkpoint before this prompt."
	reasonNoneAfter   = "Cline took no checkpoint after this prompt."
	reasonLast        = "Cline takes a checkpoint before each prompt, so the last prompt has none after it."
	reasonPruned      = "A checkpoint of this prompt is no longer in the project's git repository."
	reasonUnreachable = "Cline's checkpoints cannot be read: %v."
)

// snapshot is the project's files just before a run.
type snapshot struct {
	hash   string
	time   time.Time
	isHead bool // nothing was uncommitted, so Cline noted HEAD and made no stash
	isGone bool // the repository does not have it
}

// addDiffs gives each subtask its diff or the reason why it has none. Subtask i lies between the snapshots of runs[i]
// and runs[i+1].
func (s session) addDiffs(ctx context.Context, c *history.Conversation, m manifest, runs []int) {
	gitDir, err := gitread.Locate(m.folder)
	c.Patch = patcher(gitDir, err)
	if err == nil {
		err = s.resolve(ctx, gitDir, m.snapshots)
	}
	var reason string
	switch {
	case m.folder == "":
		reason = reasonNoFolder
	case len(m.snapshots) == 0 && (err == nil || errors.Is(err, gitread.ErrNoRepository)):
		reason = reasonNone
	case err != nil:
		reason = fmt.Sprintf(reasonUnreachable, err)
	default:
		connect(c, boundaries(c.Subtasks, runs, m.snapshots))
		return
	}
	for i := range c.Subtasks {
		c.Subtasks[i].NoDiffReason = reason
	}
}

// resolve marks the snapshots that are gone, and adds those that are missing from the manifest but still have refs.
func (s session) resolve(ctx context.Context, gitDir string, snapshots map[int]snapshot) error {
	repo, err := gitread.Open(gitDir)
	if err != nil {
		return err
	}
	defer repo.Close()
	for name, hash := range repo.Refs("refs/cline/checkpoints/" + s.id) {
		run, err := strconv.Atoi(path.Base(name))
		if _, listed := snapshots[run]; err == nil && !listed {
			snapshots[run] = snapshot{hash: hash}
		}
	}
	var hashes []string
	for _, shot := range snapshots {
		hashes = append(hashes, shot.hash)
	}
	commits, err := repo.Commits(ctx, hashes...)
	for run, shot := range snapshots {
		commit, ok := commits[shot.hash]
		if shot.isGone = !ok; shot.time.IsZero() {
			shot.time = commit.Time
		}
		snapshots[run] = shot
	}
	return err
}

// boundaries returns the snapshot before each subtask, and then the one after the last. It is nil where there is none.
func boundaries(subtasks []history.Subtask, runs []int, snapshots map[int]snapshot) []*snapshot {
	taken := slices.Sorted(maps.Keys(snapshots))
	all := make([]*snapshot, len(runs))
	for i, run := range runs {
		switch at, exact := slices.BinarySearch(taken, run); {
		case exact:
			// A snapshot that is older than the previous prompt is left over from turns that a restore undid.
			shot := snapshots[run]
			if i == 0 || shot.time.IsZero() || !shot.time.Before(subtasks[i-1].Time.Truncate(time.Second)) {
				all[i] = &shot
			}
		case at > 0 && at < len(taken) && snapshots[taken[at-1]].isHead:
			// Cline does not list the same HEAD twice in a row. Only a later snapshot proves that it was still taking them.
			all[i] = new(snapshots[taken[at-1]])
		}
	}
	return all
}

// connect turns the snapshots between the subtasks into their checkpoints and diffs.
func connect(c *history.Conversation, between []*snapshot) {
	var first, latest string
	note := func(subtask *history.Subtask, shot *snapshot) {
		if shot == nil || shot.isGone || shot.hash == latest {
			return
		}
		checkpoint := history.Checkpoint{Ref: shot.hash, Time: shot.time}
		if first == "" {
			first = shot.hash
		} else {
			checkpoint.Diff = &history.Range{From: latest, To: shot.hash}
			c.Diff = &history.Range{From: first, To: shot.hash}
		}
		subtask.Checkpoints, latest = append(subtask.Checkpoints, checkpoint), shot.hash
	}
	for i := range c.Subtasks {
		subtask, before, after := &c.Subtasks[i], between[i], between[i+1]
		note(subtask, before)
		note(subtask, after)
		switch {
		case after == nil && i == len(c.Subtasks)-1:
			subtask.NoDiffReason = reasonLast
		case before == nil:
			subtask.NoDiffReason = reasonNoneBefore
		case after == nil:
			subtask.NoDiffReason = reasonNoneAfter
		case before.isGone || after.isGone:
			subtask.NoDiffReason = reasonPruned
		default:
			subtask.Diff = &history.Range{From: before.hash, To: after.hash}
		}
	}
}

// patcher returns a function that diffs snapshots including their untracked files, since every file that Cline creates
// starts as untracked.
func patcher(gitDir string, missing error) func(context.Context, history.Range, io.Writer) ([]history.Omission, error) {
	return func(ctx context.Context, span history.Range, w io.Writer) ([]history.Omission, error) {
		if missing != nil {
			return nil, missing
		}
		repo, err := gitread.Open(gitDir)
		if err != nil {
			return nil, err
		}
		defer repo.Close()
		commits, err := repo.Commits(ctx, span.From, span.To)
		if err != nil {
			return nil, err
		}
		var trees [2]string
		for i, hash := range []string{span.From, span.To} {
			commit, ok := commits[hash]
			if !ok {
				return nil, fmt.Errorf("checkpoint %s is no longer in %s", hash, gitDir)
			}
			if trees[i], err = repo.StashTree(ctx, commit); err != nil {
				return nil, err
			}
		}
		return repo.Patch(ctx, trees[0], trees[1], w)
	}
}
