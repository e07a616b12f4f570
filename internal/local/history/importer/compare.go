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
	errChanged   = errors.New("its files changed while they were read; import it again")
	errOtherCopy = errors.New("its session follows another copy")
	errLacks     = fmt.Errorf("%w, and this one lacks part of that; to follow this one, delete the session and import this path alone", errOtherCopy)
	errNothing   = fmt.Errorf("%w, to which this one adds nothing", errOtherCopy)
	errUndone    = fmt.Errorf("%w, which a restore shortened after this one was written", errOtherCopy)
)

// survey is how a subtask's messages compare with the stored ones.
type survey struct {
	// all marks the subtask as it is now.
	all mark
	// kept is how many of its first messages the server has already.
	kept int
}

// compare loads what the server has, and fails if the conversation lacks some of it and cannot be trusted on that.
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
	if err := s.survey(ctx); err != nil {
		return err
	}
	s.keepSnapshots()
	switch adds := s.onlyAdds(); {
	case adds && s.spare && !s.hasMore():
		return errNothing
	case adds && !followed && was.restored != 0 && s.origin.modified < was.restored:
		return errUndone
	case adds:
		return nil
	case s.spare:
		return errLacks
	case s.Partial:
		return fmt.Errorf("only part of it can be read, so what was imported is kept (%s)", strings.Join(s.warnings, "; "))
	case followed:
		s.origin.restored = s.origin.modified
	case was != origin{}: // A file's time says nothing here: copying an old backup makes it new.
		return errLacks
	}
	// The outline and the messages were read apart, and a write in between would look like a restore.
	again, err := read(ctx, s.api, entry, func(string) *secret.Masker { return s.masker })
	if err == nil {
		err = again.survey(ctx)
	}
	if err != nil || again.Partial || !slices.EqualFunc(s.surveys, again.surveys, func(a, b survey) bool { return a.all.count == b.all.count }) {
		return errChanged
	}
	return nil
}

// survey reads the messages, and keeps only their digests.
func (s *session) survey(ctx context.Context) error {
	s.surveys = make([]survey, len(s.Subtasks))
	for i, messages := range s.bySubtask(ctx) {
		var had mark
		if i < len(s.stored) {
			had = markOf(s.stored[i])
		}
		sum := newTally(s.Subtasks[i])
		for m, err := range messages {
			if err != nil {
				return err
			}
			if sum.add(m); sum.count == had.count && sum.mark(had.whole) == had {
				s.surveys[i].kept = had.count
			}
		}
		s.surveys[i].all = sum.mark(true)
	}
	return nil
}

// onlyAdds reports whether the conversation still has every stored prompt, message and checkpoint.
func (s *session) onlyAdds() bool {
	if len(s.stored) > len(s.Subtasks) {
		return false
	}
	for i, stored := range s.stored {
		had, wanted := markOf(stored), s.Subtasks[i]
		if had.prompt != "" && had.prompt != promptDigest(wanted) || s.surveys[i].kept < had.count || !keepsCheckpoints(stored, wanted) {
			return false
		}
	}
	return true
}

// hasMore reports whether a conversation that only adds has a prompt, message, checkpoint or diff that is not stored.
func (s *session) hasMore() bool {
	for i, stored := range s.stored {
		if wanted := s.Subtasks[i]; s.surveys[i].all != markOf(stored) ||
			len(checkpointsOf(wanted)) > len(stored.Checkpoints.Nodes) || wanted.Diff != nil && stored.Diff == nil {
			return true
		}
	}
	return len(s.Subtasks) > len(s.stored)
}

// standing returns how many of the stored prompts the conversation still begins with.
func (s *session) standing() int {
	n := min(len(s.stored), len(s.Subtasks))
	for i, wanted := range s.Subtasks[:n] {
		had, at := markOf(s.stored[i]).prompt, instant(wanted.Time)
		// One whose messages were never sent has no mark, and is known by its time.
		if had != "" && had != promptDigest(wanted) || had == "" && at != nil && !at.Equal(s.stored[i].Timestamp) {
			return i
		}
	}
	return n
}
