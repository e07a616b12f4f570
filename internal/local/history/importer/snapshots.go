package importer

import (
	"slices"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// keepSnapshots copies the server's checkpoints and diffs to each unchanged prompt that now has no diff. Deleting,
// moving or pruning a repository does not undo the work.
func (s *session) keepSnapshots() {
	s.Subtasks = slices.Clone(s.Subtasks)
	unchangedPrefix := s.unchangedPrefix()
	for i, had := range s.stored[:unchangedPrefix] {
		wanted := &s.Subtasks[i]
		// A restore removes everything after its point, so only the last unchanged prompt can have been shortened by one.
		if wanted.Diff != nil || i == unchangedPrefix-1 && s.comparisons[i].kept < fingerprintOf(had).count {
			continue
		}
		if had.Diff != nil {
			wanted.NoDiffReason, s.snapshotsLost = "", true
		}
		if all, ok := storedCheckpoints(had, checkpointsOf(*wanted)); ok {
			s.snapshotsLost = s.snapshotsLost || len(all) > len(wanted.Checkpoints)
			wanted.Checkpoints = all
		}
	}
}

// storedCheckpoints returns a subtask's checkpoints as the server has them, if the found ones are among them, in order.
func storedCheckpoints(had client.ImportedSubtask, found []history.Checkpoint) (all []history.Checkpoint, ok bool) {
	for _, stored := range had.Checkpoints.Nodes {
		checkpoint := history.Checkpoint{Ref: stored.Ref, Time: had.Timestamp}
		if len(found) > 0 && found[0].Ref == stored.Ref {
			checkpoint, found = found[0], found[1:]
		}
		if stored.Diff != nil {
			checkpoint.Diff = nil // The found one may span a snapshot that is gone.
		}
		all = append(all, checkpoint)
	}
	return all, len(found) == 0
}

// narrows reports whether the conversation's full diff leaves out some of the stored one, for lack of snapshots.
func (s *session) narrows(full *client.DiffRefs) bool {
	if !s.snapshotsLost || full == nil {
		return false
	}
	var latest string
	for _, subtask := range s.Subtasks {
		for _, checkpoint := range subtask.Checkpoints {
			if checkpoint.Ref == full.ToRef || checkpoint.Ref == s.Diff.To {
				latest = checkpoint.Ref
			}
		}
	}
	return s.Diff.From != full.FromRef || latest != s.Diff.To
}
