package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/errand/errand/internal/client"
)

// statusPending is the status of a prompt that waits in the queue. Any other has that of its execution.
const statusPending = client.TaskStatus(client.PretaskStatusPending)

// prompt is one of a session's prompts: past, running or waiting. Scripts depend on its JSON.
type prompt struct {
	// Number counts from 1, and is how every command names the prompt. One that waits has the number that it will run under.
	Number int               `json:"number"`
	Text   string            `json:"prompt"`
	Status client.TaskStatus `json:"status"`
	// SubtaskID is set once the agent has the prompt, and PretaskID until then, if it was queued.
	SubtaskID *string    `json:"subtaskId"`
	PretaskID *string    `json:"pretaskId"`
	Timestamp *time.Time `json:"timestamp"`
	// Undoes is the number of the prompt of which this is the undo.
	Undoes       *int      `json:"undoes"`
	Stat         *diffStat `json:"stat"`
	IsDiffFinal  bool      `json:"isDiffFinal"`
	NoDiffReason *string   `json:"noDiffReason"`
}

// numberOf turns the API's index of a subtask into the number that people see.
func numberOf(index int) int { return index + 1 }

func promptOf(past *client.PastPrompt) prompt {
	p := prompt{
		Number: numberOf(past.Index), Text: past.Prompt, Status: client.TaskStatusCompleted, SubtaskID: &past.Id,
		Timestamp: &past.Timestamp, IsDiffFinal: past.IsDiffFinal, NoDiffReason: past.NoDiffReason,
	}
	if past.Execution != nil {
		p.Status = past.Execution.Status
		if retry := past.Execution.Retry; retry != nil { // It has the prompt now, though no agent may have claimed it.
			p.Status = retry.Status
		}
		if past.Execution.Reverts != nil {
			p.Undoes = new(numberOf(past.Execution.Reverts.Index))
		}
	}
	if past.Diff != nil {
		p.Stat = &diffStat{past.Diff.Files.TotalCount, past.Diff.Additions, past.Diff.Deletions}
	}
	return p
}

// label is the prompt in one short line.
func (p *prompt) label() string {
	if p.Undoes != nil {
		return "Undo prompt " + strconv.Itoa(*p.Undoes)
	}
	return shorten(p.Text, 60)
}

func (p *prompt) changedFiles() bool { return p.Stat != nil && p.Stat.Files > 0 }

// queue is a session with all its prompts, by number.
type queue struct {
	Session *client.Session `json:"session"`
	Prompts []prompt        `json:"prompts"`
	client.Place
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
	q := newQueue(latest, past)
	reply, err := client.GetPlace(ctx, api, sessionID)
	if err == nil && reply.Session != nil {
		q.Place = *reply.Session
	}
	return q, err
}

// newQueue numbers the prompts. An execution has no subtask until an agent claims it, and must keep its number meanwhile.
func newQueue(session *client.Queue, past []client.PastPrompt) *queue {
	q := &queue{Session: &session.Session, Prompts: []prompt{}}
	add := func(p prompt) {
		p.Number = len(q.Prompts) + 1
		q.Prompts = append(q.Prompts, p)
	}
	counted := map[string]bool{} // by execution
	for _, p := range past {
		q.Prompts = append(q.Prompts, promptOf(&p))
		if p.Execution != nil {
			counted[p.Execution.Id] = true
			if retry := p.Execution.Retry; retry != nil {
				counted[retry.Id] = true
			}
		}
	}
	var waiting []prompt
	for _, queued := range session.Pretasks {
		p := prompt{Text: queued.Content, Status: statusPending, PretaskID: &queued.Id}
		switch {
		case queued.Status == client.PretaskStatusRunning && queued.Execution == nil && len(past) > 0:
			q.Prompts[len(past)-1].Status = client.TaskStatusInProgress // A terminal has it, as the latest subtask.
		case queued.Status == client.PretaskStatusPending || queued.Execution == nil:
			waiting = append(waiting, p)
		case !counted[queued.Execution.Id]:
			counted[queued.Execution.Id], p.Status = true, queued.Execution.Status
			add(p)
		}
	}
	if e := session.Latest; e != nil && !e.Status.Finished() && !counted[e.Id] {
		p := prompt{Text: e.Prompt, Status: e.Status}
		if e.Reverts != nil {
			p.Undoes = new(numberOf(e.Reverts.Index))
		}
		add(p)
	}
	for _, p := range waiting {
		add(p)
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
func (q *queue) hasNobody() bool { return q.Session.Bot == nil && !q.IsInTerminal }

// undone gives, by a prompt's number, that of the undo which took it back. An undo that was itself undone does not count.
func (q *queue) undone() map[int]int {
	by := map[int]int{}
	for _, p := range slices.Backward(q.Prompts) {
		if p.Undoes != nil && p.Status == client.TaskStatusCompleted && by[p.Number] == 0 {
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
