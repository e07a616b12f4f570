package cline

import (
	"cmp"
	"regexp"
	"time"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/gitread"
)

// Why a subtask has no diff.
const (
	noCheckpoints    = "This task has no checkpoints."
	noCheckpoint     = "No checkpoint was taken for this prompt."
	noCheckpointLast = "No checkpoint was taken after this prompt's work."
	noBaseline       = "The first checkpoint already holds this prompt's changes, and there is none before it."
	noRepository     = "The repository with this task's checkpoints was not found beside it."
	noCommit         = "A checkpoint of this prompt is missing from the checkpoint repository."
	noTimes          = "The history does not say which checkpoints belong to this prompt."
)

var hashPattern = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)

// checkpointRef is a checkpoint that a task's file mentions, with its position in the task.
type checkpointRef struct {
	hash string
	from string // the previous snapshot, if the file names it
	time time.Time

	subtask int // the subtask after whose prompt it appears
	owner   int // the subtask whose work it holds; -1 if unknown
	// opens is whether it is the starting point of its subtask. The changes that lead to it are then an earlier
	// subtask's or the user's.
	opens      bool
	afterEdit  bool
	roo        bool
	beforeEdit bool // it comes from a version of Roo that commits before each edit
}

// snapshots maps the hashes in a task's checkpoint refs, as written there, to their commits.
type snapshots map[string]gitread.Commit

// between returns the range between two commits, or nil if either is missing.
func (s snapshots) between(from, to string) *history.Range {
	if s[from].Hash == "" || s[to].Hash == "" {
		return nil
	}
	return &history.Range{From: s[from].Hash, To: s[to].Hash}
}

// base returns the snapshot before a task's first checkpoint, or "" if that checkpoint is itself the baseline. Its
// parent may belong to another task, so the parent is used only if an edit would otherwise be lost.
func (s snapshots) base(first checkpointRef) string {
	from := first.from
	if parents := s[first.hash].Parents; from == "" && first.afterEdit && len(parents) > 0 {
		from = parents[0]
	}
	if s[from].Hash == "" || from == first.hash {
		return ""
	}
	return from
}

// span is the range of checkpoints that one subtask covers.
type span struct {
	from, to             string
	worked               bool // it has a step of its own
	editedBeforeSnapshot bool // its first edits came before any snapshot
}

// assignDiffs gives each subtask its checkpoints, and its diff or the reason why it has none. It returns the full diff.
// If missingReason is set, it is the reason for every missing diff.
func (o *outline) assignDiffs(commits snapshots, missingReason string) *history.Range {
	spans := make([]span, len(o.subtasks))
	var previous, earliest, latest string
	for n, m := range o.checkpointRefs {
		from := cmp.Or(m.from, previous)
		if n == 0 {
			from = commits.base(m)
			earliest = from
		}
		previous = m.hash
		if commits[m.hash].Hash != "" {
			earliest, latest = cmp.Or(earliest, m.hash), m.hash
		}
		if m.owner < 0 {
			continue
		}
		o.list(m, commits.between(from, m.hash))
		if owner := &spans[m.owner]; from == "" {
			*owner = span{from: m.hash, to: m.hash, editedBeforeSnapshot: m.afterEdit}
		} else if !m.opens || m.owner != m.subtask {
			owner.from, owner.to, owner.worked = cmp.Or(owner.from, from), m.hash, true
		}
		if m.opens {
			spans[m.subtask] = span{from: m.hash, to: m.hash}
		}
	}

	for i, s := range spans {
		var reason string
		switch diff := commits.between(s.from, s.to); {
		case s.from == "":
			reason = noCheckpoint
		case diff == nil:
			reason = noCommit
		case s.editedBeforeSnapshot && !s.worked:
			reason = noBaseline
		case o.unsaved[i] != noEffect && !s.worked:
			reason = noCheckpointLast
		default:
			o.subtasks[i].Diff, o.subtasks[i].NoDiffReason = diff, ""
			continue
		}
		o.subtasks[i].NoDiffReason = cmp.Or(missingReason, o.subtasks[i].NoDiffReason, reason)
	}
	if earliest == latest && o.edited {
		return nil // One snapshot cannot show that nothing changed.
	}
	return commits.between(earliest, latest)
}

// list adds a checkpoint to its owner, unless it repeats the one before.
func (o *outline) list(m checkpointRef, step *history.Range) {
	list := &o.subtasks[m.owner].Checkpoints
	if n := len(*list); n == 0 || (*list)[n-1].Ref != m.hash {
		*list = append(*list, history.Checkpoint{Ref: m.hash, Time: m.time, Diff: step})
	}
}
