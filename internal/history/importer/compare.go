package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/history"
)

var (
	errChanged   = errors.New("its files changed while they were read; import it again")
	errOlderCopy = errors.New("it differs from a later copy, which was imported from another place")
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
	if s.stored, err = storedSubtasks(ctx, s.api, s.id); err != nil || len(s.stored) == 0 {
		return err
	}
	if err := s.survey(ctx); err != nil || s.onlyAdds() {
		return err
	}
	if s.Partial {
		return fmt.Errorf("only part of it can be read, so what was imported is kept (%s)", strings.Join(s.warnings, "; "))
	}
	if originOf(entry).superseded(last) {
		return errOlderCopy
	}
	// The outline and the messages were read apart, and a write in between would look like a restore.
	again, err := read(ctx, s.api, entry)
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
