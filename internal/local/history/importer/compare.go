package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

var (
	errChanged         = errors.New("its files changed while they were read; import it again")
	errOtherCopy       = errors.New("its session follows another copy")
	errCopyIncomplete  = fmt.Errorf("%w, and this one lacks part of that; to follow this one, delete the session and import this path alone", errOtherCopy)
	errCopyAddsNothing = fmt.Errorf("%w, to which this one adds nothing", errOtherCopy)
	errCopyOutdated    = fmt.Errorf("%w, which a restore shortened after this one was written", errOtherCopy)
)

// comparison is how a subtask's messages compare with the stored ones.
type comparison struct {
	// all is the fingerprint of the subtask as it is now.
	all fingerprint
	// kept is how many of its first messages the server has already.
	kept int
}

// compare loads what the server has. It fails if the conversation lacks some of that, unless the loss is known to come
// from a restore.
func (s *session) compare(ctx context.Context, entry history.Entry, last *client.LastImport) (err error) {
	s.id = last.Id
	was := lastOrigin(last)
	followed := was.path == s.origin.path
	if s.origin.restored = was.restored; followed && s.origin.length < was.length {
		s.Partial, s.origin.length = true, was.length
		s.warn("its file has shrunk from %d to %d bytes", was.length, entry.Length)
	}
	if s.stored, err = storedSubtasks(ctx, s.api, s.id); err != nil || len(s.stored) == 0 {
		return err
	}
	if err := s.compareMessages(ctx); err != nil {
		return err
	}
	s.keepSnapshots()
	switch adds := s.onlyAdds(); {
	case adds && s.secondary && !s.hasMore():
		return errCopyAddsNothing
	case adds && !followed && was.restored != 0 && s.origin.modified < was.restored:
		return errCopyOutdated
	case adds:
		return nil
	case s.secondary:
		return errCopyIncomplete
	case s.Partial:
		return fmt.Errorf("only part of it can be read, so what was imported is kept (%s)", strings.Join(s.warnings, "; "))
	case followed:
		s.origin.restored = s.origin.modified
	case was != origin{}: // A file's time says nothing here: copying an old backup makes it new.
		return errCopyIncomplete
	}
	// The outline and the messages were read separately, and a write in between would look like a restore. Read both
	// again to rule that out.
	again, err := read(ctx, s.api, entry, func(string) *secret.Masker { return s.masker })
	if err == nil {
		err = again.compareMessages(ctx)
	}
	if err != nil || again.Partial || !slices.EqualFunc(s.comparisons, again.comparisons, func(a, b comparison) bool { return a.all.count == b.all.count }) {
		return errChanged
	}
	return nil
}

// compareMessages reads the messages and fills s.comparisons. It keeps only digests in memory.
func (s *session) compareMessages(ctx context.Context) error {
	s.comparisons = make([]comparison, len(s.Subtasks))
	for i, messages := range s.bySubtask(ctx) {
		var had fingerprint
		if i < len(s.stored) {
			had = fingerprintOf(s.stored[i])
		}
		sum := newMessageHasher(s.Subtasks[i])
		for m, err := range messages {
			if err != nil {
				return err
			}
			if sum.add(m); sum.count == had.count && sum.fingerprint(had.complete) == had {
				s.comparisons[i].kept = had.count
			}
		}
		s.comparisons[i].all = sum.fingerprint(true)
	}
	return nil
}

// onlyAdds reports whether the conversation still has every stored prompt, message and checkpoint.
func (s *session) onlyAdds() bool {
	if len(s.stored) > len(s.Subtasks) {
		return false
	}
	for i, stored := range s.stored {
		had, wanted := fingerprintOf(stored), s.Subtasks[i]
		if had.prompt != "" && had.prompt != promptDigest(wanted) || s.comparisons[i].kept < had.count || !keepsCheckpoints(stored, wanted) {
			return false
		}
	}
	return true
}

// hasMore reports whether a conversation that only adds has a prompt, message, checkpoint or diff that is not stored.
func (s *session) hasMore() bool {
	for i, stored := range s.stored {
		if wanted := s.Subtasks[i]; s.comparisons[i].all != fingerprintOf(stored) ||
			len(checkpointsOf(wanted)) > len(stored.Checkpoints.Nodes) || wanted.Diff != nil && stored.Diff == nil {
			return true
		}
	}
	return len(s.Subtasks) > len(s.stored)
}

// unchangedPrefix returns how many of the stored prompts the conversation still begins with.
func (s *session) unchangedPrefix() int {
	n := min(len(s.stored), len(s.Subtasks))
	for i, wanted := range s.Subtasks[:n] {
		had, at := fingerprintOf(s.stored[i]).prompt, serverTime(wanted.Time)
		// A prompt whose messages were never sent has no fingerprint, so it is compared by its time.
		if had != "" && had != promptDigest(wanted) || had == "" && at != nil && !at.Equal(s.stored[i].Timestamp) {
			return i
		}
	}
	return n
}
