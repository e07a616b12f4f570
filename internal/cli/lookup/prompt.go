package lookup

import (
	"slices"
	"strconv"
	"time"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// StatusPending is the status of a prompt that waits in the queue. Any other prompt has the status of its execution.
const StatusPending = client.TaskStatus(client.PretaskStatusPending)

// Prompt is one of a session's prompts: past, running or waiting. Scripts depend on its JSON.
type Prompt struct {
	// Number counts from 1, and identifies the prompt in every command. A waiting prompt has the number that it will run
	// under.
	Number int               `json:"number"`
	Text   string            `json:"prompt"`
	Status client.TaskStatus `json:"status"`
	// SubtaskID is set once the agent has received the prompt. Until then PretaskID is set, if the prompt was queued.
	SubtaskID *string    `json:"subtaskId"`
	PretaskID *string    `json:"pretaskId"`
	Timestamp *time.Time `json:"timestamp"`
	// Undoes is set if this prompt is an undo, to the number of the prompt that it takes back.
	Undoes       *int      `json:"undoes"`
	Stat         *DiffStat `json:"stat"`
	IsDiffFinal  bool      `json:"isDiffFinal"`
	NoDiffReason *string   `json:"noDiffReason"`
	// Result includes what later fixes made of the prompt. It is nil while it waits, and if it ran outside Errand.
	Result *client.PromptResult `json:"result"`
	// Checks are those that ran right after this prompt. A fix has its own.
	Checks []client.Check `json:"checks"`
	// Continues is set on a follow-up, to the number of the prompt whose failed checks caused it. A follow-up is a fix, a
	// recheck, or one of the undos that roll the prompt back.
	Continues    *int     `json:"continues"`
	FixAttempt   int      `json:"fixAttempt"`
	ChangedTests []string `json:"changedTests"`
	ExecutionID  *string  `json:"executionId"`
	// FixesLanding is whether it is a fix for a landing. That has no number, so Continues is nil.
	FixesLanding bool `json:"fixesLanding"`
}

// PromptNumber turns the API's index of a subtask into the number that people see.
func PromptNumber(index int) int { return index + 1 }

// NewPrompt converts a subtask from the API to a Prompt.
func NewPrompt(past *client.PastPrompt) Prompt {
	p := Prompt{
		Number: PromptNumber(past.Index), Text: past.Prompt, Status: client.TaskStatusCompleted, SubtaskID: &past.Id,
		Timestamp: &past.Timestamp, IsDiffFinal: past.IsDiffFinal, NoDiffReason: past.NoDiffReason,
	}
	p.setRun(past.Execution)
	if past.Diff != nil {
		p.Stat = &DiffStat{past.Diff.Files.TotalCount, past.Diff.Additions, past.Diff.Deletions}
	}
	return p
}

// setRun fills in what comes from the prompt's execution, which may be nil.
func (p *Prompt) setRun(e *client.PromptRun) {
	if p.Checks, p.ChangedTests = []client.Check{}, []string{}; e == nil {
		return
	}
	p.ExecutionID, p.Status, p.Result, p.FixAttempt = &e.Id, e.Status, &e.Result, e.FixAttempt
	p.Checks, p.ChangedTests = append(p.Checks, e.Checks...), append(p.ChangedTests, e.ChangedTests...)
	if e.Retry != nil { // The retry's status counts, even before an agent has claimed it.
		p.Status, p.Result = e.Retry.Status, &e.Retry.Result
	}
	p.FixesLanding = e.FixAttempt > 0 && e.Continues != nil && e.Continues.Landing != nil
	if e.Reverts != nil {
		p.Undoes = new(PromptNumber(e.Reverts.Index))
	}
	if number := continuedNumber(e); number != 0 {
		p.Continues = &number
	}
}

// continuedNumber returns the number of the prompt that a follow-up continues, or 0 if e is no follow-up. If the agent
// took several prompts before its checks ran, that is the last of them.
func continuedNumber(e *client.PromptRun) int {
	if e.Continues == nil || len(e.Continues.Subtasks.Nodes) == 0 {
		return 0
	}
	return PromptNumber(e.Continues.Subtasks.Nodes[len(e.Continues.Subtasks.Nodes)-1].Index)
}

// HasResult reports whether the prompt's result is one of these.
func (p *Prompt) HasResult(results ...client.PromptResult) bool {
	return p.Result != nil && slices.Contains(results, *p.Result)
}

// Label returns the prompt as one short line.
func (p *Prompt) Label() string {
	if p.Undoes != nil {
		return "Undo prompt " + strconv.Itoa(*p.Undoes)
	}
	return term.Shorten(p.Text, 60)
}

// ChangedFiles reports whether the prompt has a diff that is not empty.
func (p *Prompt) ChangedFiles() bool { return p.Stat != nil && p.Stat.Files > 0 }
