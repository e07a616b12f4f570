package lookup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// Report says what needs a person, and how each prompt of a period went. Scripts depend on its JSON.
type Report struct {
	Since     time.Time           `json:"since"`
	Attention []client.Attention  `json:"attention"`
	Totals    client.ReportTotals `json:"totals"`
	// Sessions are in the order of their first prompt in the period, except that those of one task are together.
	Sessions []*ReportedSession `json:"sessions"`
}

// ReportedSession is a session with its prompts in a report's period. Scripts depend on its JSON.
type ReportedSession struct {
	ID      string           `json:"id"`
	TaskID  *string          `json:"taskId"`
	Title   string           `json:"title"`
	Branch  *string          `json:"branch"`
	Prompts []ReportedPrompt `json:"prompts"`
	client.ReviewState
	// LandingFixes are the fixes of its latest landing, oldest first.
	LandingFixes []PromptDetails `json:"landingFixes"`
}

// PromptDetails is a prompt with what came of it. Scripts depend on its JSON.
type PromptDetails struct {
	Prompt
	Outcome
}

// ReportedPrompt is a prompt with its follow-ups, oldest first. Scripts depend on its JSON.
type ReportedPrompt struct {
	PromptDetails
	FollowUps []PromptDetails `json:"followUps"`
}

// Work returns the prompt and its follow-ups without their outcomes.
func (r *ReportedPrompt) Work() Work {
	w := Work{Prompt: r.Prompt}
	for _, later := range r.FollowUps {
		w.FollowUps = append(w.FollowUps, later.Prompt)
	}
	return w
}

// ReadReport reads a report with all its prompts. With a nil since, the server chooses the period.
func ReadReport(ctx context.Context, api *client.Client, since *time.Time) (*Report, error) {
	sums, err := client.GetReportTotals(ctx, api, since)
	if err != nil {
		return nil, err
	}
	r := &Report{Since: sums.Report.Since, Totals: sums.Report.Totals, Sessions: []*ReportedSession{}}
	attention, err := client.ListAttention(ctx, api, &r.Since)
	if err != nil {
		return nil, err
	}
	r.Attention = attention.Report.Attention
	prompts, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.ReportPrompt, client.Page, error) {
		reply, err := client.ListReportPrompts(ctx, api, r.Since, first, after)
		return reply.Report.Prompts.Nodes, reply.Report.Prompts.PageInfo, err
	})
	if err != nil {
		return nil, err
	}
	sessions, taskOrder := map[string]*ReportedSession{}, map[string]int{}
	for _, node := range prompts {
		s := sessions[node.Session.Id]
		if s == nil {
			s = &ReportedSession{ID: node.Session.Id, Title: cmp.Or(text.Of(node.Session.Title), "Untitled"), Branch: node.Session.Branch}
			s.ReviewState = node.Session.ReviewState
			if s.LandingFixes, err = landingFixes(ctx, api, s.LatestLanding); err != nil {
				return nil, err
			}
			if task := node.Session.Task; task != nil {
				s.TaskID, s.Title = &task.Id, task.Title
				taskOrder[task.Id] = cmp.Or(taskOrder[task.Id], len(taskOrder)+1)
			}
			sessions[s.ID], r.Sessions = s, append(r.Sessions, s)
		}
		p, err := reportedPrompt(ctx, api, &node)
		if err != nil {
			return nil, err
		}
		s.Prompts = append(s.Prompts, p)
	}
	slices.SortStableFunc(r.Sessions, func(a, b *ReportedSession) int { return taskOrder[text.Of(a.TaskID)] - taskOrder[text.Of(b.TaskID)] })
	return r, nil
}

func reportedPrompt(ctx context.Context, api *client.Client, node *client.ReportPrompt) (r ReportedPrompt, err error) {
	r.Prompt, r.FollowUps = NewPrompt(&node.PastPrompt), []PromptDetails{}
	if r.Outcome, err = outcomeOf(ctx, api, &node.AnsweredPrompt); err != nil || node.Later == nil {
		return r, err
	}
	seen := map[string]bool{} // The attempts at one follow-up share a subtask.
	for _, e := range node.Later.FollowUps {
		if continuedNumber(&e.PromptRun) != r.Number {
			continue
		}
		for _, past := range e.Subtasks.Nodes {
			if seen[past.Id] {
				continue
			}
			seen[past.Id] = true
			outcome, err := outcomeOf(ctx, api, &past)
			if err != nil {
				return r, err
			}
			r.FollowUps = append(r.FollowUps, PromptDetails{NewPrompt(&past.PastPrompt), outcome})
		}
		if len(e.Subtasks.Nodes) == 0 && !e.Status.Finished() { // No agent has claimed it, so it has no subtask yet.
			waiting := PromptDetails{Prompt{Text: "Waiting to start"}, Outcome{CheckOutputs: map[string]string{}}}
			waiting.setRun(&e.PromptRun)
			r.FollowUps = append(r.FollowUps, waiting)
		}
	}
	return r, nil
}
