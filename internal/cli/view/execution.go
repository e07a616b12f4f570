// Package view prints executions, queues, diffs and waits for people to read. It makes no API calls.
package view

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// Execution prints an execution's progress. It only appends lines, so the output is the same in a terminal and in a
// file. Errand's own lines start with a symbol, and the agent's text is indented behind a margin, so the agent cannot
// imitate Errand.
type Execution struct {
	*term.Printer
	Steps        map[int]client.StepStatus // the last status seen, by step index
	ShownFiles   map[string]bool           // files, by id
	shownNotices map[string]bool           // the rule answers, blocked hosts and checks already printed
	// Brief truncates the agent's thoughts, tool results and the output of checks.
	Brief bool
	// lastMessage is the latest message printed. An agent often repeats it as its summary, which is then left out.
	lastMessage string
}

// NewExecution returns a view that prints to p.
func NewExecution(p *term.Printer) *Execution {
	return &Execution{Printer: p, Steps: map[int]client.StepStatus{}, ShownFiles: map[string]bool{}, shownNotices: map[string]bool{}}
}

// Heading prints a task's title and id.
func (v *Execution) Heading(task *client.Task) {
	v.Linef("%s  %s\n", v.Bold(task.Title), v.Faint(task.Id))
}

// Notice prints a status line from Errand itself.
func (v *Execution) Notice(s string) { v.Linef("%s", v.Faint("· "+s)) }

// Progress prints a step when it is first seen in a status other than pending, and again if it fails.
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

// StepLine prints a step, with a symbol for its status.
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

// Files prints the deliverables that have not been printed yet.
func (v *Execution) Files(files ...client.File) {
	for _, file := range files {
		if !v.ShownFiles[file.Id] {
			v.ShownFiles[file.Id] = true
			v.Linef("%s %s  %s", v.Paint("↓", color.FgBlue), v.Bold(file.FileName), v.Faint(term.FormatBytes(file.FileSize)))
		}
	}
}

// Question prints a question with its details and its numbered actions.
func (v *Execution) Question(q *client.Question) {
	first, rest, _ := strings.Cut(strings.TrimSpace(q.Prompt), "\n")
	details := q.Details
	if q.Kind == client.InterventionKindBudget || q.Kind == client.InterventionKindLoop || q.Kind == client.InterventionKindDependency {
		details = nil // The server's own questions have the same facts in their prompts.
	}
	if plan, ok := planOf(q); ok {
		first, rest, details = "Approve this plan?", plan, nil
	}
	v.Linef("%s %s", v.Paint("?", color.FgYellow, color.Bold), v.Bold(first))
	v.Block(v.Faint("  │ "), rest)
	if q.Kind == client.InterventionKindLoop {
		v.Linef("  %s", v.Faint("The agent is halted until you choose. Its work so far is kept either way."))
	}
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

// HowToAnswer prints the commands that answer a question. hint builds the command lines.
func (v *Execution) HowToAnswer(q *client.Question, hint func(string) string) {
	v.Linef("  %s %s", v.Faint("To answer:"), hint("inbox answer "+q.Id+" ANSWER"))
	if len(q.SuggestedRules) > 0 {
		v.Linef("  %s %s", v.Faint("To allow it, and save "+DescribeSuggestedRules(q)+":"), hint("inbox answer "+q.Id+" allow --save-rule"))
	}
}

// Answer prints how a question was resolved. by says who answered, and is empty if the user answered here.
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

// Origin prints the scheduled time that an execution runs for and, for a retry, why the previous attempt failed.
func (v *Execution) Origin(e *client.Execution, maxAttempts int) {
	if e.ScheduledFor != nil {
		v.Notice("for the slot of " + term.LocalTime(*e.ScheduledFor))
	}
	if e.RetryOf != nil && e.RetryOf.Error != nil {
		v.Notice(AttemptOf(e, maxAttempts) + ", after: " + term.Shorten(e.RetryOf.Error.Message, 200))
	}
}

// AttemptOf returns a phrase such as "attempt 2 of 3". It allows for maxAttempts having been lowered since.
func AttemptOf(e *client.Execution, maxAttempts int) string {
	return "attempt " + strconv.Itoa(e.Attempt) + " of " + strconv.Itoa(max(maxAttempts, e.Attempt))
}

// FailedAttempt prints the end of an execution that will be retried.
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

// Result prints the outcome of a finished execution.
func (v *Execution) Result(execution *client.Execution) {
	var spent []string
	if execution.Attempt > 1 {
		spent = append(spent, "attempt "+strconv.Itoa(execution.Attempt))
	}
	if execution.Model != nil {
		spent = append(spent, *execution.Model)
	}
	if execution.Duration != nil && *execution.Duration > 0 {
		spent = append(spent, term.FormatSeconds(*execution.Duration))
	}
	if execution.TokenUsage > 0 {
		spent = append(spent, humanize.Comma(execution.TokenUsage)+" tokens")
	}
	if cost := execution.Usage.CostUsd; cost != nil {
		spent = append(spent, term.FormatDollars(*cost))
	} else if execution.TokenUsage > 0 {
		spent = append(spent, noCost)
	}
	outcome := v.outcome(execution)
	if len(spent) > 0 {
		outcome += v.Faint("  " + strings.Join(spent, ", "))
	}
	v.ChangedTests(execution.ChangedTests)
	v.Linef("%s", outcome)
	if execution.Error != nil {
		v.Block("  ", execution.Error.Message)
	}
	v.Summary(execution)
}

// Summary prints the agent's reply, unless that was its last message.
func (v *Execution) Summary(execution *client.Execution) {
	if summary := text.Of(execution.Summary); strings.TrimSpace(summary) != strings.TrimSpace(v.lastMessage) {
		v.Block("  ", summary)
	}
}

// noCost stands in for a cost that is unknown.
const noCost = "no cost reported"

// outcome says how an execution itself ended. It does not use Result, which later fixes change.
func (v *Execution) outcome(e *client.Execution) term.Styled {
	anyCheck := func(status client.CheckStatus) bool {
		return slices.ContainsFunc(e.Checks, func(k client.Check) bool { return k.Status == status })
	}
	done := "Completed"
	if e.FixAttempt > 0 {
		done = "Fixed"
	}
	switch {
	case e.Status == client.TaskStatusStopped:
		return v.Paint("■ Stopped", color.FgYellow, color.Bold)
	case e.Status == client.TaskStatusTimeout:
		return v.Paint("✗ Timed out", color.FgRed, color.Bold)
	case e.Trigger == client.TriggerReview && e.Status != client.TaskStatusCompleted:
		return v.Paint("✗ Not approved", color.FgRed, color.Bold)
	case e.Trigger == client.TriggerReview:
		return v.Paint("Reviewed", color.Bold)
	case e.Landing != nil && e.Status != client.TaskStatusCompleted:
		return v.Paint("✗ Not landed", color.FgRed, color.Bold)
	case e.Landing != nil:
		return v.Paint(map[bool]string{true: "✓ Landed", false: "✓ Pushed"}[e.Landing.Mode == client.LandModeMerge], color.FgGreen, color.Bold)
	case e.Error != nil && e.Error.Code == lookup.CodeChecksFailed:
		return v.Paint("✗ Checks failed", color.FgRed, color.Bold)
	case e.Error != nil && e.Error.Code == lookup.CodeCheckError:
		return v.Paint("✗ A check could not run", color.FgRed, color.Bold)
	case e.Status != client.TaskStatusCompleted:
		return v.Paint("✗ Failed", color.FgRed, color.Bold)
	case e.IsLandingFix():
		return v.Paint("✓ Completed, and the landing runs its checks", color.Bold)
	case e.Reverts != nil && e.Continues != nil:
		return v.Paint("↩ Undone", color.FgYellow, color.Bold)
	case e.Reverts != nil:
		return v.Paint("✓ Completed", color.FgGreen, color.Bold)
	case anyCheck(client.CheckStatusFailed):
		return v.Paint("! "+done+", but a check was already failing", color.FgYellow, color.Bold)
	case anyCheck(client.CheckStatusPassed):
		return v.Paint("✓ "+done+", and its checks pass", color.FgGreen, color.Bold)
	}
	return v.Paint("✓ Completed, unchecked", color.Bold)
}

// DescribeAnswer returns the label of the chosen action, followed by the person's message if there is one.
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
