package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// Work is a prompt with its follow-ups, oldest first.
type Work struct {
	Prompt
	FollowUps []Prompt
}

// Works returns the session's prompts that are no follow-ups, each with its own.
func (q *Queue) Works() (works []Work) {
	followUps := map[int][]Prompt{}
	for _, p := range q.Prompts {
		if p.Continues != nil {
			followUps[*p.Continues] = append(followUps[*p.Continues], p)
		}
	}
	for _, p := range q.Prompts {
		if p.Continues == nil {
			works = append(works, Work{p, followUps[p.Number]})
		}
	}
	return works
}

// WorkOf returns a prompt with its follow-ups. A follow-up has none.
func (q *Queue) WorkOf(p *Prompt) Work {
	w := Work{Prompt: *p}
	for _, later := range q.Prompts {
		if later.Continues != nil && *later.Continues == p.Number {
			w.FollowUps = append(w.FollowUps, later)
		}
	}
	return w
}

// Last returns the latest follow-up, or the prompt itself if it has none.
func (w *Work) Last() *Prompt {
	if len(w.FollowUps) == 0 {
		return &w.Prompt
	}
	return &w.FollowUps[len(w.FollowUps)-1]
}

// LastChecked returns the latest follow-up for which a check ran, or else the prompt itself.
func (w *Work) LastChecked() *Prompt {
	ran := func(k client.Check) bool {
		return k.Status != client.CheckStatusPending && k.Status != client.CheckStatusSkipped
	}
	for _, p := range slices.Backward(w.FollowUps) {
		if slices.ContainsFunc(p.Checks, ran) {
			return &p
		}
	}
	return &w.Prompt
}

// NotPassed returns the prompts that keep a finished session from counting as passed: those that were rolled back, and
// the last one that was checked if its checks do not pass. It ignores a prompt that a person has undone.
func (q *Queue) NotPassed() (prompts []Prompt) {
	var lastChecked *Prompt
	undone := q.UndoneBy()
	for _, w := range q.Works() {
		switch {
		case w.HasResult(client.PromptResultUndone):
			prompts = append(prompts, w.Prompt)
		case undone[w.Number] != 0:
		case w.HasResult(client.PromptResultPassed, client.PromptResultFixed) && !w.LastChecked().hasBadCheck():
			lastChecked = nil
		case w.LastChecked().hasBadCheck():
			lastChecked = &w.Prompt
		}
	}
	if lastChecked != nil {
		prompts = append(prompts, *lastChecked)
	}
	return prompts
}

func (p *Prompt) hasBadCheck() bool {
	return slices.ContainsFunc(p.Checks, func(k client.Check) bool { return k.Status.IsBad() })
}

// Outcome is what came of a prompt. Scripts depend on its JSON.
type Outcome struct {
	// Reply is what the agent said last. For a script, which only has output, it is the end of that.
	Reply *string `json:"reply"`
	// Error is why the agent failed. A failure of the checks is in CheckOutputs instead.
	Error *string `json:"error"`
	// CheckOutputs has the end of the output of each check that failed or could not run, by name.
	CheckOutputs map[string]string `json:"checkOutputs"`
	// Duration is in seconds. CostUSD is nil if the agent reported no cost.
	Duration *int     `json:"duration"`
	CostUSD  *float64 `json:"costUsd"`
}

// ReadOutcome returns what came of a prompt. It is empty for one that has not run.
func ReadOutcome(ctx context.Context, api *client.Client, p *Prompt) (Outcome, error) {
	if p.SubtaskID == nil {
		return Outcome{CheckOutputs: map[string]string{}}, nil
	}
	reply, err := client.GetAnsweredPrompt(ctx, api, *p.SubtaskID)
	if err != nil {
		return Outcome{}, err
	}
	if reply.Subtask == nil {
		return Outcome{}, fmt.Errorf("prompt %d was deleted", p.Number)
	}
	return outcomeOf(ctx, api, reply.Subtask)
}

func outcomeOf(ctx context.Context, api *client.Client, past *client.AnsweredPrompt) (o Outcome, err error) {
	o = Outcome{Reply: past.Reply, CostUSD: past.Usage.CostUsd, CheckOutputs: map[string]string{}}
	if o.Reply == nil {
		const scriptLines = 3
		var log strings.Builder
		for _, m := range past.Log.Nodes {
			if m.Data == nil || text.JSON(*m.Data) != text.FromRunner {
				log.WriteString(m.Body)
			}
		}
		lines := strings.Split(strings.TrimSpace(log.String()), "\n")
		o.Reply = text.OrNil(strings.Join(lines[max(0, len(lines)-scriptLines):], "\n"))
	}
	if past.Ended == nil || past.Execution == nil {
		return o, nil
	}
	if o.Duration = past.Ended.Duration; past.Ended.Error != nil && !IsChecksError(past.Ended.Error.Code) {
		o.Error = &past.Ended.Error.Message
	}
	o.CheckOutputs, err = BadCheckOutputs(ctx, api, past.Execution.Id, past.Execution.Checks)
	return o, err
}

// The error codes of an execution whose agent succeeded, and whose checks did not.
const (
	CodeChecksFailed = "CHECKS_FAILED"
	CodeCheckError   = "CHECK_ERROR"
)

// IsChecksError reports whether an execution's error code is about its checks.
func IsChecksError(code string) bool { return code == CodeChecksFailed || code == CodeCheckError }

// BadCheckOutputs returns the output of those of an execution's checks that failed or could not run, by name. It makes
// no call if there are none.
func BadCheckOutputs(ctx context.Context, api *client.Client, executionID string, checks []client.Check) (map[string]string, error) {
	outputs := map[string]string{}
	for _, k := range checks {
		if k.Status.IsBad() {
			outputs[k.Name] = ""
		}
	}
	if len(outputs) == 0 {
		return outputs, nil
	}
	reply, err := client.GetCheckOutputs(ctx, api, executionID)
	if err != nil || reply.Execution == nil {
		return outputs, err
	}
	for _, k := range reply.Execution.Checks {
		if _, isBad := outputs[k.Name]; isBad {
			outputs[k.Name] = k.Output
		}
	}
	return outputs, nil
}
