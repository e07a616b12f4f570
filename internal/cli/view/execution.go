package view

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// Execution draws an execution as lines that are only ever added, so that it reads the same in a terminal and in a file.
// Errand's own lines start with a mark, and an agent's further lines with a margin, so neither can pass for the other.
type Execution struct {
	*term.Printer
	Steps        map[int]client.StepStatus // as last seen, by index
	ShownFiles   map[string]bool           // files, by id
	shownNotices map[string]bool           // answers by rules, and blocked hosts
	// Brief cuts thoughts and tools' results short.
	Brief bool
	// lastMessage is the latest prose that was drawn, which an agent often gives as its summary too.
	lastMessage string
}

func NewExecution(p *term.Printer) *Execution {
	return &Execution{Printer: p, Steps: map[int]client.StepStatus{}, ShownFiles: map[string]bool{}, shownNotices: map[string]bool{}}
}

func (v *Execution) Heading(task *client.Task) {
	v.Linef("%s  %s\n", v.Bold(task.Title), v.Faint(task.Id))
}

// Notice is a line about the run that the agent did not write.
func (v *Execution) Notice(s string) { v.Linef("%s", v.Faint("· "+s)) }

// Progress draws a step when it is first seen past its plan, and again if it fails.
func (v *Execution) Progress(steps []client.Step) {
	for _, step := range steps {
		before, seen := v.Steps[step.OrderIndex]
		v.Steps[step.OrderIndex] = step.Status
		unchanged := seen && before == step.Status
		expected := before == client.StepStatusInProgress && step.Status == client.StepStatusCompleted
		if !unchanged && !expected && step.Status != client.StepStatusPending {
			v.StepLine(step)
		}
	}
}

func (v *Execution) StepLine(step client.Step) {
	mark := v.Faint("○")
	switch step.Status {
	case client.StepStatusInProgress:
		mark = v.Paint("●", color.FgCyan)
	case client.StepStatusCompleted:
		mark = v.Paint("✓", color.FgGreen)
	case client.StepStatusFailed:
		mark = v.Paint("✗", color.FgRed)
	case client.StepStatusPending:
	}
	v.Linef("%s %s", mark, step.Title)
}

func (v *Execution) Files(files ...client.File) {
	for _, file := range files {
		if !v.ShownFiles[file.Id] {
			v.ShownFiles[file.Id] = true
			v.Linef("%s %s  %s", v.Paint("↓", color.FgBlue), v.Bold(file.FileName), v.Faint(term.FormatBytes(file.FileSize)))
		}
	}
}

func (v *Execution) Question(q *client.Question) {
	first, rest, _ := strings.Cut(strings.TrimSpace(q.Prompt), "\n")
	details := q.Details
	if q.Kind == client.InterventionKindBudget {
		details = nil // The server asks this itself, with the same figures in its prompt.
	}
	if plan, ok := planOf(q); ok {
		first, rest, details = "Approve this plan?", plan, nil
	}
	v.Linef("%s %s", v.Paint("?", color.FgYellow, color.Bold), v.Bold(first))
	v.Block(v.Faint("  │ "), rest)
	if details != nil {
		v.details(*details)
	}
	if q.Rule != nil {
		v.Linef("  %s", v.Faint("Asked because of the rule "+describeAppliedRule(q.Rule)))
	}
	for i, action := range q.Actions {
		if action.Value == action.Label {
			v.Linef("  %s %s", v.Paint(strconv.Itoa(i+1)+".", color.FgYellow), action.Label)
		} else {
			v.Linef("  %s %s  %s", v.Paint(strconv.Itoa(i+1)+".", color.FgYellow), action.Label, v.Faint("("+action.Value+")"))
		}
	}
}

// HowToAnswer names the commands that answer a question. hint gives the command line of an errand command.
func (v *Execution) HowToAnswer(q *client.Question, hint func(string) string) {
	v.Linef("  %s %s", v.Faint("To answer:"), hint("inbox answer "+q.Id+" ANSWER"))
	if len(q.SuggestedRules) > 0 {
		v.Linef("  %s %s", v.Faint("To allow it, and save "+DescribeSuggestedRules(q)+":"), hint("inbox answer "+q.Id+" allow --save-rule"))
	}
}

// Answer says how a question was settled. by is empty for an answer that was given here.
func (v *Execution) Answer(q *client.Question, by string) {
	arrow := v.Paint("→", color.FgYellow)
	switch {
	case q.Response == nil:
		v.Linef("  %s %s", arrow, v.Faint("closed with no answer"))
	case by == "":
		v.Linef("  %s %s", arrow, DescribeAnswer(q))
	default:
		v.Linef("  %s %s  %s", arrow, DescribeAnswer(q), v.Faint("("+by+")"))
	}
}

// Origin says which slot an execution runs for, or which attempt it is and why the one before failed.
func (v *Execution) Origin(e *client.Execution, maxAttempts int) {
	if e.ScheduledFor != nil {
		v.Notice("for the slot of " + term.LocalTime(*e.ScheduledFor))
	}
	if e.RetryOf != nil && e.RetryOf.Error != nil {
		v.Notice(AttemptOf(e, maxAttempts) + ", after: " + term.Shorten(e.RetryOf.Error.Message, 200))
	}
}

// AttemptOf is such as "attempt 2 of 3". An edit may since have lowered maxAttempts.
func AttemptOf(e *client.Execution, maxAttempts int) string {
	return "attempt " + strconv.Itoa(e.Attempt) + " of " + strconv.Itoa(max(maxAttempts, e.Attempt))
}

// FailedAttempt draws the end of an execution that is tried again.
func (v *Execution) FailedAttempt(turn *client.Turn) {
	what := term.Capitalize(AttemptOf(&turn.Execution, max(turn.Task.MaxAttempts, turn.Retry.Attempt))) + " failed"
	if turn.Retry.Attempt == turn.Attempt {
		what = "The quota is spent, which uses no attempt"
	}
	v.Linef("%s", v.Paint("↻ "+what, color.FgYellow, color.Bold))
	if turn.Error != nil {
		v.Block("  ", turn.Error.Message)
	}
}

// Result draws the end of a finished execution.
func (v *Execution) Result(execution *client.Execution) {
	var spent []string
	if execution.Attempt > 1 {
		spent = append(spent, "attempt "+strconv.Itoa(execution.Attempt))
	}
	if execution.Duration != nil && *execution.Duration > 0 {
		spent = append(spent, term.FormatSeconds(*execution.Duration))
	}
	if execution.TokenUsage > 0 {
		spent = append(spent, humanize.Comma(execution.TokenUsage)+" tokens")
	}
	outcome := map[client.TaskStatus]term.Styled{
		client.TaskStatusCompleted: v.Paint("✓ Completed", color.FgGreen, color.Bold),
		client.TaskStatusFailed:    v.Paint("✗ Failed", color.FgRed, color.Bold),
		client.TaskStatusTimeout:   v.Paint("✗ Timed out", color.FgRed, color.Bold),
		client.TaskStatusStopped:   v.Paint("■ Stopped", color.FgYellow, color.Bold),
	}[execution.Status]
	if len(spent) > 0 {
		outcome += v.Faint("  " + strings.Join(spent, ", "))
	}
	v.Linef("%s", outcome)
	if execution.Error != nil {
		v.Block("  ", execution.Error.Message)
	}
	if summary := text.Of(execution.Summary); strings.TrimSpace(summary) != strings.TrimSpace(v.lastMessage) {
		v.Block("  ", summary)
	}
}

// DescribeAnswer gives the label of the chosen action, and the person's words.
func DescribeAnswer(q *client.Question) string {
	var parts []string
	if q.Response == nil {
		return ""
	}
	for _, action := range q.Actions {
		if action.Value == text.Of(q.Response.Action) {
			parts = append(parts, action.Label)
		}
	}
	if q.Response.Message != nil {
		parts = append(parts, *q.Response.Message)
	}
	return strings.Join(parts, ": ")
}
