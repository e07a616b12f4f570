package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/errand/errand/internal/client"
)

// queue is a session with all its prompts, by number.
type queue struct {
	Session *client.Session `json:"session"`
	Prompts []prompt        `json:"prompts"`
	// failedRetry is the number of the prompt that waits because it did not complete, or 0 if there is none.
	// failedRun is the number under which that prompt last ran, or 0 if it never reached an agent.
	failedRetry, failedRun int
}

func readQueue(ctx context.Context, api *client.Client, sessionID string) (*queue, error) {
	var latest *client.Queue
	past, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.PastPrompt, client.Page, error) {
		reply, err := client.GetQueue(ctx, api, sessionID, first, after)
		if err == nil && reply.Session == nil {
			err = noSuchSession(sessionID)
		}
		if err != nil {
			return nil, client.Page{}, err
		}
		latest = reply.Session
		return latest.Subtasks.Nodes, latest.Subtasks.PageInfo, nil
	})
	if err != nil {
		return nil, err
	}
	return newQueue(latest, past), nil
}

// newQueue numbers the prompts. An execution has no subtask until an agent claims it, and must keep its number meanwhile.
func newQueue(session *client.Queue, past []client.PastPrompt) *queue {
	q := &queue{Session: &session.Session, Prompts: []prompt{}}
	var failedID string
	if session.FailedPrompt != nil {
		failedID = session.FailedPrompt.Id
	}
	add := func(p prompt) {
		p.Number = len(q.Prompts) + 1
		q.Prompts = append(q.Prompts, p)
	}
	numbers := map[string]int{} // of each execution's first prompt, by the execution's id
	for _, p := range past {
		q.Prompts = append(q.Prompts, promptOf(&p))
		if e := p.Execution; e != nil && numbers[e.Id] == 0 {
			if numbers[e.Id] = numberOf(p.Index); e.Retry != nil {
				numbers[e.Retry.Id] = numberOf(p.Index)
			}
		}
	}
	var waiting []prompt
	for _, queued := range session.Pretasks {
		p := prompt{Text: queued.Content, Status: statusPending, PretaskID: &queued.Id}
		if queued.Id == failedID && queued.Execution != nil {
			q.failedRun = numbers[queued.Execution.Id]
		}
		switch {
		case queued.Status == client.PretaskStatusRunning && queued.Execution == nil && len(past) > 0:
			q.Prompts[len(past)-1].Status = client.TaskStatusInProgress // A terminal has it, as the latest subtask.
		case queued.Status == client.PretaskStatusPending || queued.Execution == nil:
			waiting = append(waiting, p)
		case numbers[queued.Execution.Id] == 0:
			p.Status = queued.Execution.Status
			add(p)
			numbers[queued.Execution.Id] = len(q.Prompts)
		}
	}
	if e := session.Latest; e != nil && !e.Status.Finished() && numbers[e.Id] == 0 {
		p := prompt{Text: e.Prompt, Status: e.Status}
		if e.Reverts != nil {
			p.Undoes = new(numberOf(e.Reverts.Index))
		}
		add(p)
	}
	for _, p := range waiting {
		if add(p); *p.PretaskID == failedID {
			q.failedRetry = len(q.Prompts)
		}
	}
	if q.failedRetry != 0 && q.failedRun == 0 {
		q.failedRun = q.interrupted()
	}
	return q
}

// find returns the prompt with a number as the user typed it.
func (q *queue) find(typed string) (*prompt, error) {
	number, err := strconv.Atoi(typed)
	if err != nil || number < 1 {
		return nil, usagef(`%q is not a prompt's number; they count from 1, and "errand queue" shows them`, typed)
	}
	if number > len(q.Prompts) {
		return nil, fmt.Errorf(`there is no prompt %d: the session has %s; "errand queue" shows them`, number, count(len(q.Prompts), "prompt"))
	}
	return &q.Prompts[number-1], nil
}

// findPast is find for a prompt that has reached the agent.
func (q *queue) findPast(typed string) (*prompt, error) {
	p, err := q.find(typed)
	if err == nil && p.SubtaskID == nil {
		err = fmt.Errorf("prompt %d has not run yet, so it has changed nothing", p.Number)
	}
	return p, err
}

// findWaiting is find for prompts that wait in the queue, each named once.
func (q *queue) findWaiting(typed ...string) (found []*prompt, err error) {
	for _, number := range typed {
		p, err := q.find(number)
		switch {
		case err != nil:
			return nil, err
		case p.Number == q.failedRun && q.failed() != nil:
			return nil, fmt.Errorf("prompt %d has run, and no longer waits under that number; its retry waits as prompt %d", p.Number, q.failed().Number)
		case p.Status != statusPending:
			return nil, fmt.Errorf(`prompt %d no longer waits: its status is %s; "errand queue" shows those that do`, p.Number, words(p.Status))
		case slices.Contains(found, p):
			return nil, usagef("prompt %d is named twice", p.Number)
		}
		found = append(found, p)
	}
	return found, nil
}

func (q *queue) waiting() (waiting []*prompt) {
	for i := range q.Prompts {
		if q.Prompts[i].Status == statusPending {
			waiting = append(waiting, &q.Prompts[i])
		}
	}
	return waiting
}

func (q *queue) running() bool {
	return q.Session.CurrentExecution != nil && !q.Session.CurrentExecution.Status.Finished()
}

// hasNobody reports whether neither a bot nor a terminal can take the session's prompts.
func (q *queue) hasNobody() bool { return q.Session.Bot == nil && !q.Session.IsInTerminal }

// undone gives, by a prompt's number, that of the undo which took it back. An undo that was itself undone does not count,
// nor one that found nothing to change, as on another branch.
func (q *queue) undone() map[int]int {
	by := map[int]int{}
	for _, p := range slices.Backward(q.Prompts) {
		changedNothing := p.Stat != nil && p.IsDiffFinal && !p.changedFiles()
		if p.Undoes != nil && p.Status == client.TaskStatusCompleted && by[p.Number] == 0 && !changedNothing {
			by[*p.Undoes] = p.Number
		}
	}
	return by
}

// lastToUndo returns the latest prompt that changed something, and is neither an undo nor undone. It may be nil.
func (q *queue) lastToUndo() *prompt {
	undone := q.undone()
	for _, p := range slices.Backward(q.Prompts) {
		if p.changedFiles() && p.Undoes == nil && undone[p.Number] == 0 {
			return &p
		}
	}
	return nil
}
