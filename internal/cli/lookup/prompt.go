package lookup

import (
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
}

// PromptNumber turns the API's index of a subtask into the number that people see.
func PromptNumber(index int) int { return index + 1 }

// NewPrompt converts a subtask from the API to a Prompt.
func NewPrompt(past *client.PastPrompt) Prompt {
	p := Prompt{
		Number: PromptNumber(past.Index), Text: past.Prompt, Status: client.TaskStatusCompleted, SubtaskID: &past.Id,
		Timestamp: &past.Timestamp, IsDiffFinal: past.IsDiffFinal, NoDiffReason: past.NoDiffReason,
	}
	if past.Execution != nil {
		p.Status = past.Execution.Status
		if retry := past.Execution.Retry; retry != nil { // The retry's status counts, even before an agent has claimed it.
			p.Status = retry.Status
		}
		if past.Execution.Reverts != nil {
			p.Undoes = new(PromptNumber(past.Execution.Reverts.Index))
		}
	}
	if past.Diff != nil {
		p.Stat = &DiffStat{past.Diff.Files.TotalCount, past.Diff.Additions, past.Diff.Deletions}
	}
	return p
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
