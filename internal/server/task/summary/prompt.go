// Package summary condenses the report, and how each prompt went, to bounded JSON for MCP's tools and the daily digest.
// Receivers read that JSON and digests are stored, so a JSON name never changes.
package summary

import (
	"cmp"
	"context"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

const (
	maxListed = 10 // of a prompt's checks, and of the tests that its fixes changed
	// These are in bytes.
	maxLine, maxReply, maxOutput = 200, 500, 1 << 10
	// maxTotalOutput bounds the output that is quoted over all prompts. The latest get it.
	maxTotalOutput = 16 << 10
)

// FollowUp is what an execution does for an earlier prompt whose checks did not pass, or for a landing that failed.
type FollowUp string

// The follow-ups.
const (
	Fix        FollowUp = "FIX"
	Recheck    FollowUp = "RECHECK"
	Undo       FollowUp = "UNDO"
	LandingFix FollowUp = "LANDING_FIX"
)

// FollowUpOf returns what an execution does for an earlier one, or "" if it is a landing or has a prompt of its own.
func FollowUpOf(e *engine.Execution) FollowUp {
	switch {
	case e.CheckedID == "" || e.IsLanding():
		return ""
	case e.Landing != nil:
		return LandingFix
	case e.RevertsID != "":
		return Undo
	case e.FixAttempt > 0:
		return Fix
	}
	return Recheck
}

// Prompt is how one prompt went. One that ran outside Errand has only its start and its reply.
type Prompt struct {
	Index        int                 `json:"index" jsonschema:"For get_diff."`
	Start        string              `json:"start"`
	FollowUp     FollowUp            `json:"followUp,omitempty" jsonschema:"FIX, RECHECK or UNDO, if it only continues an earlier prompt. LANDING_FIX is for a landing, whose next try runs the checks."`
	Result       engine.PromptResult `json:"result,omitempty" jsonschema:"Only PASSED and FIXED mean that checks passed."`
	Underway     FollowUp            `json:"underway,omitempty" jsonschema:"The FIX, RECHECK or UNDO that is running. The result is then not final."`
	Error        string              `json:"error,omitempty"`
	Checks       []Check             `json:"checks,omitempty" jsonschema:"As they last ran. Up to 10, failures first."`
	Fixes        int                 `json:"fixes,omitempty" jsonschema:"How many fix prompts it got."`
	ChangedTests []string            `json:"changedTests,omitempty" jsonschema:"Tests that a fix edited or deleted."`
	Reply        string              `json:"reply,omitempty" jsonschema:"Its start."`

	// TaskID is empty for a prompt that ran outside Errand.
	TaskID id.ID `json:"-"`
}

// Check is where one check stands.
type Check struct {
	Name       string             `json:"name"`
	Status     engine.CheckStatus `json:"status"`
	WasFailing bool               `json:"wasFailing,omitempty" jsonschema:"It failed before the prompt too."`
	IsFlaky    bool               `json:"isFlaky,omitempty"`
	Output     string             `json:"output,omitempty" jsonschema:"The end of it, for a failure."`
}

// Prompts summarizes subtasks, in the same order.
func Prompts(ctx context.Context, tasks *task.Service, subtasks []*engine.Subtask) ([]Prompt, error) {
	if len(subtasks) == 0 {
		return nil, nil
	}
	var subtaskIDs, executionIDs []id.ID
	for _, s := range subtasks {
		subtaskIDs, executionIDs = append(subtaskIDs, s.ID), append(executionIDs, s.ExecutionID)
	}
	// A failure commits together with its fix, so reading the follow-ups second never shows the one without the other.
	executions, executionsErr := tasks.Executions(ctx, executionIDs)
	followUps, followUpsErr := tasks.FollowUpsOf(ctx, executionIDs)
	replies, err := tasks.Replies(ctx, subtaskIDs)
	if err = fault.First(followUpsErr, executionsErr, err); err != nil {
		return nil, err
	}
	prompts, checkedIDs := make([]Prompt, len(subtasks)), make([]id.ID, len(subtasks))
	for i, s := range subtasks {
		prompts[i] = Prompt{Index: s.Index, Start: cut(s.Prompt, maxLine), Reply: cut(text.Of(replies[s.ID]), maxReply)}
		if e := executions[s.ExecutionID]; e != nil {
			checkedIDs[i] = prompts[i].addOutcome(e, followUps[e.ID])
		}
	}
	checks, err := tasks.ChecksOf(ctx, checkedIDs)
	outputLeft := maxTotalOutput
	for i, executionID := range slices.Backward(checkedIDs) {
		prompts[i].Checks = summarizeChecks(checks[executionID], &outputLeft)
	}
	return prompts, err
}

// addOutcome fills in what a prompt's executions say, and returns the one whose checks ran last.
func (p *Prompt) addOutcome(e *engine.Execution, followUps []*engine.Execution) (checkedID id.ID) {
	p.TaskID, p.FollowUp, checkedID = e.TaskID, FollowUpOf(e), e.ID
	if e.RevertsID == "" || e.Status != engine.Completed { // a completed undo is not unchecked work
		p.Result = e.Result()
	}
	failure := e.Error
	for _, next := range followUps {
		if next.Trigger == engine.TriggerFix {
			p.Fixes++
		}
		p.ChangedTests = append(p.ChangedTests, next.ChangedTests...)
		if !next.Finished() {
			p.Underway = FollowUpOf(next)
			continue
		}
		if next.RevertsID != "" {
			failure = cmp.Or(next.Error, failure)
		} else if failure = next.Error; next.CheckVerdict != "" {
			checkedID = next.ID
		}
	}
	p.ChangedTests = first(slices.Compact(slices.Sorted(slices.Values(p.ChangedTests))), maxListed)
	if failure != nil {
		p.Error = cut(failure.Message, maxReply)
	}
	return checkedID
}

// Checks summarizes the checks of one execution.
func Checks(checks []*engine.Check) []Check { return summarizeChecks(checks, new(maxTotalOutput)) }

func summarizeChecks(checks []*engine.Check, outputLeft *int) []Check {
	var failures, others []Check
	for _, k := range checks {
		check := Check{Name: cut(k.Name, maxLine), Status: k.Status, WasFailing: k.WasFailing, IsFlaky: k.IsFlaky}
		if k.Status != engine.CheckFailed && k.Status != engine.CheckError {
			others = append(others, check)
		} else if len(failures) < maxListed {
			check.Output = text.Tail(k.Output, min(maxOutput, *outputLeft))
			*outputLeft -= len(check.Output)
			failures = append(failures, check)
		}
	}
	return first(slices.Concat(failures, others), maxListed)
}

func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.Prefix(s, limit) + text.CutMark
}

func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }
