package importer

import (
	"context"
	"iter"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// The limits of a batch. A larger message is sent in a batch of its own.
const (
	batchBytes    = 1 << 20
	batchMessages = 1000
)

type messages = iter.Seq2[history.Message, error]

// bySubtask reads the messages once, and yields each subtask's messages in order. Messages of prompts that were added
// after the outline was read are left for the next import.
func (s *session) bySubtask(ctx context.Context) iter.Seq2[int, messages] {
	return func(yield func(int, messages) bool) {
		var all messages = func(func(history.Message, error) bool) {}
		if s.Messages != nil {
			all = s.Messages(ctx)
		}
		next, stop := iter.Pull2(all)
		defer stop()
		m, err, more := next()
		for i := range s.Subtasks {
			own := func(yield func(history.Message, error) bool) {
				for more && (err != nil || m.Subtask <= i) && yield(m, err) {
					m, err, more = next()
				}
			}
			if !yield(i, own) {
				return
			}
		}
	}
}

func (s *session) sendMessages(ctx context.Context) error {
	for i, own := range s.bySubtask(ctx) {
		var seen comparison
		if s.comparisons != nil {
			seen = s.comparisons[i]
		}
		if err := s.sendSubtaskMessages(ctx, s.stored[i], s.Subtasks[i], seen, own); err != nil {
			return err
		}
	}
	return nil
}

// sendSubtaskMessages sends the messages of a subtask that the server lacks. Each batch carries the fingerprint of all
// messages so far, so an interrupted import resumes from there.
func (s *session) sendSubtaskMessages(ctx context.Context, stored client.ImportedSubtask, subtask history.Subtask, seen comparison, run messages) error {
	had, sum := fingerprintOf(stored), newMessageHasher(subtask)
	kept := min(seen.kept, had.count) // zero if the subtask has been replaced since the comparison
	batch, bytes := []client.ImportedMessageInput{}, 0
	flush := func(last bool) error {
		_, err := client.ImportMessages(ctx, s.api, client.ImportMessagesInput{
			SubtaskId: stored.Id, Offset: sum.count - len(batch), Messages: batch, Last: last, Fingerprint: new(sum.fingerprint(last).String()),
		})
		had, bytes = sum.fingerprint(last), 0
		clear(batch)
		batch = batch[:0]
		return err
	}
	for m, err := range run {
		if err != nil {
			return err
		}
		if sum.count < kept {
			if sum.add(m); sum.count == kept && sum.fingerprint(had.complete) != had {
				return errChanged
			}
			continue
		}
		input, size := messageInput(m, s.masker)
		if len(batch) == batchMessages || len(batch) > 0 && bytes+size > batchBytes {
			if err := flush(false); err != nil {
				return err
			}
		}
		sum.add(m)
		batch, bytes = append(batch, input), bytes+size
	}
	switch {
	case sum.count < seen.all.count:
		return errChanged
	case sum.fingerprint(true) == had:
		return nil
	}
	return flush(true)
}
