package cli

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// view draws an execution as lines that are only ever added, so that it reads the same in a terminal and in a file.
// Errand's own lines start with a mark, and an agent's further lines with a margin, so neither can pass for the other.
type view struct {
	*printer
	steps map[int]client.StepStatus // as last seen, by index
	drawn map[string]bool           // files, by id
	noted map[string]bool           // answers by rules, and blocked hosts
	// brief cuts thoughts and tools' results short.
	brief bool
	// lastWords is the latest prose that was drawn, which an agent often gives as its summary too.
	lastWords string
}

func newView(p *printer) *view {
	return &view{printer: p, steps: map[int]client.StepStatus{}, drawn: map[string]bool{}, noted: map[string]bool{}}
}

func (v *view) heading(task *client.Task) {
	v.linef("%s  %s\n", v.bold(task.Title), v.faint(task.Id))
}

// notice is a line about the run that the agent did not write.
func (v *view) notice(s string) { v.linef("%s", v.faint("· "+s)) }

// progress draws a step when it is first seen past its plan, and again if it fails.
func (v *view) progress(steps []client.Step) {
	for _, step := range steps {
		before, seen := v.steps[step.OrderIndex]
		v.steps[step.OrderIndex] = step.Status
		unchanged := seen && before == step.Status
		expected := before == client.StepStatusInProgress && step.Status == client.StepStatusCompleted
		if !unchanged && !expected && step.Status != client.StepStatusPending {
			v.stepLine(step)
		}
	}
}

func (v *view) stepLine(step client.Step) {
	mark := v.faint("○")
	switch step.Status {
	case client.StepStatusInProgress:
		mark = v.paint("●", color.FgCyan)
	case client.StepStatusCompleted:
		mark = v.paint("✓", color.FgGreen)
	case client.StepStatusFailed:
		mark = v.paint("✗", color.FgRed)
	case client.StepStatusPending:
	}
	v.linef("%s %s", mark, step.Title)
}

func (v *view) files(files ...client.File) {
	for _, file := range files {
		if !v.drawn[file.Id] {
			v.drawn[file.Id] = true
			v.linef("%s %s  %s", v.paint("↓", color.FgBlue), v.bold(file.FileName), v.faint(size(file.FileSize)))
		}
	}
}

func (v *view) question(q *client.Question) {
	first, rest, _ := strings.Cut(strings.TrimSpace(q.Prompt), "\n")
	details := q.Details
	if q.Kind == client.InterventionKindBudget {
		details = nil // The server asks this itself, with the same figures in its prompt.
	}
	if plan, ok := planOf(q); ok {
		first, rest, details = "Approve this plan?", plan, nil
	}
	v.linef("%s %s", v.paint("?", color.FgYellow, color.Bold), v.bold(first))
	v.block(v.faint("  │ "), rest)
	if details != nil {
		v.details(*details)
	}
	if q.Rule != nil {
		v.linef("  %s", v.faint("Asked because of the rule "+describeAppliedRule(q.Rule)))
	}
	for i, action := range q.Actions {
		if action.Value == action.Label {
			v.linef("  %s %s", v.paint(strconv.Itoa(i+1)+".", color.FgYellow), action.Label)
		} else {
			v.linef("  %s %s  %s", v.paint(strconv.Itoa(i+1)+".", color.FgYellow), action.Label, v.faint("("+action.Value+")"))
		}
	}
}

// howToAnswer names the commands that answer a question. hint gives the command line of an errand command.
func (v *view) howToAnswer(q *client.Question, hint func(string) string) {
	v.linef("  %s %s", v.faint("To answer:"), hint("inbox answer "+q.Id+" ANSWER"))
	if len(q.SuggestedRules) > 0 {
		v.linef("  %s %s", v.faint("To allow it, and save "+describeSuggestedRules(q)+":"), hint("inbox answer "+q.Id+" allow --save-rule"))
	}
}

// answer says how a question was settled. by is empty for an answer that was given here.
func (v *view) answer(q *client.Question, by string) {
	arrow := v.paint("→", color.FgYellow)
	switch {
	case q.Response == nil:
		v.linef("  %s %s", arrow, v.faint("closed with no answer"))
	case by == "":
		v.linef("  %s %s", arrow, describeAnswer(q))
	default:
		v.linef("  %s %s  %s", arrow, describeAnswer(q), v.faint("("+by+")"))
	}
}

// origin says which slot an execution runs for, or which attempt it is and why the one before failed.
func (v *view) origin(e *client.Execution, maxAttempts int) {
	if e.ScheduledFor != nil {
		v.notice("for the slot of " + localMoment(*e.ScheduledFor))
	}
	if e.RetryOf != nil && e.RetryOf.Error != nil {
		v.notice(attemptOf(e, maxAttempts) + ", after: " + shorten(e.RetryOf.Error.Message, 200))
	}
}

// attemptOf is such as "attempt 2 of 3". An edit may since have lowered maxAttempts.
func attemptOf(e *client.Execution, maxAttempts int) string {
	return "attempt " + strconv.Itoa(e.Attempt) + " of " + strconv.Itoa(max(maxAttempts, e.Attempt))
}

// setback draws the end of an execution that is tried again.
func (v *view) setback(turn *client.Turn) {
	what := capital(attemptOf(&turn.Execution, max(turn.Task.MaxAttempts, turn.Retry.Attempt))) + " failed"
	if turn.Retry.Attempt == turn.Attempt {
		what = "The quota is spent, which uses no attempt"
	}
	v.linef("%s", v.paint("↻ "+what, color.FgYellow, color.Bold))
	if turn.Error != nil {
		v.block("  ", turn.Error.Message)
	}
}

// result draws the end of a finished execution.
func (v *view) result(execution *client.Execution) {
	var spent []string
	if execution.Attempt > 1 {
		spent = append(spent, "attempt "+strconv.Itoa(execution.Attempt))
	}
	if execution.Duration != nil && *execution.Duration > 0 {
		spent = append(spent, span(*execution.Duration))
	}
	if execution.TokenUsage > 0 {
		spent = append(spent, humanize.Comma(execution.TokenUsage)+" tokens")
	}
	outcome := map[client.TaskStatus]styled{
		client.TaskStatusCompleted: v.paint("✓ Completed", color.FgGreen, color.Bold),
		client.TaskStatusFailed:    v.paint("✗ Failed", color.FgRed, color.Bold),
		client.TaskStatusTimeout:   v.paint("✗ Timed out", color.FgRed, color.Bold),
		client.TaskStatusStopped:   v.paint("■ Stopped", color.FgYellow, color.Bold),
	}[execution.Status]
	if len(spent) > 0 {
		outcome += v.faint("  " + strings.Join(spent, ", "))
	}
	v.linef("%s", outcome)
	if execution.Error != nil {
		v.block("  ", execution.Error.Message)
	}
	if summary := text.Of(execution.Summary); strings.TrimSpace(summary) != strings.TrimSpace(v.lastWords) {
		v.block("  ", summary)
	}
}
