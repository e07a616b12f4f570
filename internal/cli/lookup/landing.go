package lookup

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/client"
)

// IsLastOfLanding reports whether a finished execution ends a landing: it is a try or a fix, and neither follows it.
func IsLastOfLanding(ctx context.Context, api *client.Client, e *client.Execution) (bool, error) {
	if e.Landing == nil && !e.IsLandingFix() || e.Retry != nil {
		return false, nil
	}
	firstID := e.Id
	if e.Continues != nil {
		firstID = e.Continues.Id
	}
	reply, err := client.ListLandingFollowUps(ctx, api, firstID)
	if err != nil || reply.Execution == nil {
		return false, err
	}
	later := reply.Execution.FollowUps
	return len(later) == 0 || later[len(later)-1].Id == e.Id, nil
}

// landingFixes returns the fixes that led to a session's latest landing, or that follow it, oldest first. latest may be nil.
func landingFixes(ctx context.Context, api *client.Client, latest *client.LatestLanding) ([]PromptDetails, error) {
	fixes := []PromptDetails{}
	if latest == nil || latest.Continues == nil && latest.Error == nil {
		return fixes, nil
	}
	firstID := latest.Id
	if latest.Continues != nil {
		firstID = latest.Continues.Id
	}
	reply, err := client.ListLandingFollowUps(ctx, api, firstID)
	if err != nil || reply.Execution == nil {
		return fixes, err
	}
	for _, e := range reply.Execution.FollowUps {
		for _, past := range e.Subtasks.Nodes {
			// The attempts at one fix share a subtask.
			if slices.ContainsFunc(fixes, func(fix PromptDetails) bool { return *fix.SubtaskID == past.Id }) {
				continue
			}
			outcome, err := outcomeOf(ctx, api, &past)
			if err != nil {
				return nil, err
			}
			fixes = append(fixes, PromptDetails{NewPrompt(&past.PastPrompt), outcome})
		}
	}
	return fixes, nil
}
