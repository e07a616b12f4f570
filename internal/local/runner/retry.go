package runner

import (
	"fmt"
	"slices"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// takenMessage is a person's message that an earlier attempt acknowledged.
type takenMessage struct {
	subtask
	files []client.Enclosure
}

// pickUp puts a retry's subtasks as the attempt before left them, and returns the prompts that followed its own.
func (e *execution) pickUp(own subtask) (further []agent.Prompt, err error) {
	taken, err := e.readTaken()
	if err != nil {
		return nil, fmt.Errorf("the runner cannot read the earlier attempts' messages: %w", err)
	}
	subtasks := []subtask{own}
	for _, m := range taken {
		subtasks = append(subtasks, m.subtask)
	}
	if err := e.recorder.reopen(subtasks); err != nil {
		return nil, err
	}
	for _, m := range taken {
		attachments, err := e.download(e.live, m.MessageID, m.files)
		if err != nil {
			return nil, attachmentFailure(err)
		}
		further = append(further, agent.Prompt{ID: m.ID, Text: m.Prompt, Attachments: attachments})
	}
	return further, nil
}

// readTaken asks the server, since a kill can fall between an acknowledgement and its reply.
func (e *execution) readTaken() ([]takenMessage, error) {
	return client.Gather(client.NoLimit, func(first int, after *string) (taken []takenMessage, _ client.Page, err error) {
		var reply *client.ListTakenMessagesResponse
		err = e.insist(e.live, func() (err error) {
			reply, err = client.ListTakenMessages(e.live, e.bot, e.ExecutionID, first, after)
			return err
		})
		if err != nil || reply.Execution == nil {
			return nil, client.Page{}, err
		}
		page := reply.Execution.Subtasks
		for _, s := range page.Nodes {
			if opener := s.Messages.Nodes; s.Id != e.PromptID && len(opener) > 0 {
				taken = append(taken, takenMessage{subtask{ID: s.Id, MessageID: opener[0].Id, Prompt: s.Prompt}, opener[0].Attachments})
			}
		}
		return taken, page.PageInfo, nil
	})
}

// reopen continues the last of some subtasks that has a first snapshot, and expects those after it.
// With none, it expects them all.
func (r *recorder) reopen(subtasks []subtask) error {
	var begun string
	for i, s := range slices.Backward(subtasks) {
		// If the snapshots cannot be read, none can be taken either, and the subtask will say so.
		if spans, _ := r.shadows.of(r.Dir).spans(r.life.reporting, r.marksOf(s.ID)); len(spans) > 0 {
			last := len(spans) - 1
			s.Earlier, s.First, s.Latest, s.Continued = spans[:last], spans[last].From, spans[last].To, true
			if end := r.session.lastAttemptEnd(); end.SubtaskID == s.ID {
				s.Position, s.HadConflicts = end.Position, end.HadConflicts
			}
			begun, subtasks = s.ID, subtasks[i:]
			subtasks[0] = s
			break
		}
	}
	err := r.update(func() { r.Waiting = subtasks })
	if begun != "" {
		r.suspend(idleBeforeRetry)
		r.turnTo(begun)
	}
	return err
}
