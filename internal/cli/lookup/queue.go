package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// Queue is a session with all its prompts. Prompt number n is Prompts[n-1]. Scripts depend on its JSON.
type Queue struct {
	Session *client.Session `json:"session"`
	Prompts []Prompt        `json:"prompts"`
	// failedRetry is the number of the prompt that waits because it did not complete, or 0 if there is none.
	// failedRun is the number under which that prompt last ran, or 0 if it never reached an agent.
	failedRetry, failedRun int
}

// ReadQueue reads a session and all its prompts.
func ReadQueue(ctx context.Context, api *client.Client, sessionID string) (*Queue, error) {
	var latest *client.Queue
	past, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.PastPrompt, client.Page, error) {
		reply, err := client.GetQueue(ctx, api, sessionID, first, after)
		if err == nil && reply.Session == nil {
			err = NoSuchSession(sessionID)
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

// newQueue numbers the prompts. An execution has no subtask until an agent claims it, so it is listed from its pretask
// or its own prompt meanwhile, to keep the numbers stable. A landing is no prompt, and gets no number.
func newQueue(session *client.Queue, past []client.PastPrompt) *Queue {
	q := &Queue{Session: &session.Session, Prompts: []Prompt{}}
	var failedID string
	if session.FailedPrompt != nil {
		failedID = session.FailedPrompt.Id
	}
	add := func(p Prompt) {
		p.Number = len(q.Prompts) + 1
		q.Prompts = append(q.Prompts, p)
	}
	numbers := map[string]int{} // the number of each execution's first prompt, by the execution's id
	for _, p := range past {
		q.Prompts = append(q.Prompts, NewPrompt(&p))
		if e := p.Execution; e != nil && numbers[e.Id] == 0 {
			if numbers[e.Id] = PromptNumber(p.Index); e.Retry != nil {
				numbers[e.Retry.Id] = PromptNumber(p.Index)
			}
		}
	}
	var waiting []Prompt
	for _, queued := range session.Pretasks {
		p := Prompt{Text: queued.Content, Status: StatusPending, PretaskID: &queued.Id}
		p.setRun(nil)
		if queued.Id == failedID && queued.Execution != nil {
			q.failedRun = cmp.Or(continuedNumber(queued.Execution), numbers[queued.Execution.Id])
		}
		switch {
		case queued.Status == client.PretaskStatusRunning && queued.Execution == nil && len(past) > 0:
			q.Prompts[len(past)-1].Status = client.TaskStatusInProgress // It is running in a terminal, as the latest subtask.
		case queued.Status == client.PretaskStatusPending || queued.Execution == nil:
			waiting = append(waiting, p)
		case numbers[queued.Execution.Id] == 0:
			if p.setRun(queued.Execution); p.Continues != nil && session.Latest != nil {
				p.Text = session.Latest.Prompt // A follow-up keeps the pretask, but has a prompt of its own.
			}
			add(p)
			numbers[queued.Execution.Id] = len(q.Prompts)
		}
	}
	if e := session.Latest; e != nil && e.Landing == nil && !e.Status.Finished() && numbers[e.Id] == 0 {
		p := Prompt{Text: e.Prompt}
		p.setRun(&e.PromptRun)
		add(p)
	}
	for _, p := range waiting {
		if add(p); *p.PretaskID == failedID {
			q.failedRetry = len(q.Prompts)
		}
	}
	if q.failedRetry != 0 && q.failedRun == 0 {
		q.failedRun = q.Interrupted()
	}
	return q
}

// Find returns the prompt with a number as the user typed it.
func (q *Queue) Find(typed string) (*Prompt, error) {
	number, err := strconv.Atoi(typed)
	if err != nil || number < 1 {
		return nil, cmdutil.UsageErrorf(`%q is not a prompt's number; they count from 1, and "errand queue" shows them`, typed)
	}
	if number > len(q.Prompts) {
		return nil, fmt.Errorf(`there is no prompt %d: the session has %s; "errand queue" shows them`, number, term.Plural(len(q.Prompts), "prompt"))
	}
	return &q.Prompts[number-1], nil
}

// FindPast is like Find, but fails unless the prompt has reached the agent.
func (q *Queue) FindPast(typed string) (*Prompt, error) {
	p, err := q.Find(typed)
	if err == nil && p.SubtaskID == nil {
		err = fmt.Errorf("prompt %d has not run yet, so it has changed nothing", p.Number)
	}
	return p, err
}

// FindWaiting is like Find for several numbers, but fails unless each prompt is waiting and is named only once.
func (q *Queue) FindWaiting(typed ...string) (found []*Prompt, err error) {
	for _, number := range typed {
		p, err := q.Find(number)
		switch {
		case err != nil:
			return nil, err
		case p.Number == q.failedRun && q.Failed() != nil:
			return nil, fmt.Errorf("prompt %d has run, and no longer waits under that number; its retry waits as prompt %d", p.Number, q.Failed().Number)
		case p.Status != StatusPending:
			return nil, fmt.Errorf(`prompt %d no longer waits: its status is %s; "errand queue" shows those that do`, p.Number, term.EnumText(p.Status))
		case slices.Contains(found, p):
			return nil, cmdutil.UsageErrorf("prompt %d is named twice", p.Number)
		}
		found = append(found, p)
	}
	return found, nil
}

// Waiting returns the prompts that have not started, in the order in which they will run.
func (q *Queue) Waiting() (waiting []*Prompt) {
	for i := range q.Prompts {
		if q.Prompts[i].Status == StatusPending {
			waiting = append(waiting, &q.Prompts[i])
		}
	}
	return waiting
}

// Running reports whether the session has an unfinished execution.
func (q *Queue) Running() bool {
	return q.Session.CurrentExecution != nil && !q.Session.CurrentExecution.Status.Finished()
}

// HasNoAgent reports whether neither a bot nor a terminal can take the session's prompts.
func (q *Queue) HasNoAgent() bool { return q.Session.Bot == nil && !q.Session.IsInTerminal }

// UndoneBy maps the number of each undone prompt to the number of its undo. It ignores an undo that was itself undone,
// and one that changed nothing, as happens on another branch.
func (q *Queue) UndoneBy() map[int]int {
	by := map[int]int{}
	for _, p := range slices.Backward(q.Prompts) {
		changedNothing := p.Stat != nil && p.IsDiffFinal && !p.ChangedFiles()
		if p.Undoes != nil && p.Status == client.TaskStatusCompleted && by[p.Number] == 0 && !changedNothing {
			by[*p.Undoes] = p.Number
		}
	}
	return by
}

// LastToUndo returns the latest prompt that changed something, and is neither an undo nor undone. It may be nil.
func (q *Queue) LastToUndo() *Prompt {
	undone := q.UndoneBy()
	for _, p := range slices.Backward(q.Prompts) {
		if p.ChangedFiles() && p.Undoes == nil && undone[p.Number] == 0 {
			return &p
		}
	}
	return nil
}
