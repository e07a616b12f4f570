package notify

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// failedLandingNotice is for a task that failed in a landing, or in a landing's fix.
func failedLandingNotice(e *engine.Execution) *notice {
	told := &notice{detail: "The work is kept. Land it again, send the agent a prompt, or discard it."}
	switch {
	case !e.IsLanding():
		told.headline = "Work could not be merged, because its fix failed"
	case e.Landing.Mode == engine.LandByMerge:
		told.headline = "Work could not be merged"
	case e.Landing.Mode == engine.LandByPush || e.Landing.Cause == engine.LandedForFeedback:
		told.headline = "Work could not be pushed"
	default:
		told.headline = "A pull request could not be opened or updated"
	}
	return told
}

// pullRequestNotice adds the pull request's address to the event's own description.
func (s *Service) pullRequestNotice(ctx context.Context, n *notification) (*notice, error) {
	told := &notice{headline: "A pull request has changed"}
	sessions, err := s.Tasks.Sessions(ctx, []id.ID{n.Data.SessionID})
	if session := sessions[n.Data.SessionID]; session != nil && session.PullRequest != nil {
		told.detail = session.PullRequest.URL
	}
	return told, err
}

var closedReviewHeadlines = map[engine.ReviewStatus]string{
	engine.ReviewLanded: "Work has landed", engine.ReviewAccepted: "Work was accepted", engine.ReviewDiscarded: "Work was discarded",
}

// closedReviewNotice returns nil if the end of a pull request closed the review, and the webhook tells that instead.
func (s *Service) closedReviewNotice(ctx context.Context, w *Webhook, n *notification) (*notice, error) {
	d, told := n.Data, &notice{headline: closedReviewHeadlines[n.Data.Review]}
	sessions, err := s.Tasks.Sessions(ctx, []id.ID{d.SessionID})
	session := sessions[d.SessionID]
	if session == nil || d.ActorID != d.BotID {
		return told, err
	}
	landings, err := s.Tasks.Executions(ctx, []id.ID{session.LatestLandingID})
	switch latest, pr := landings[session.LatestLandingID], session.PullRequest; {
	case latest == nil:
	case latest.CompletedAt != nil && latest.CompletedAt.Equal(n.Timestamp): // This landing closed it.
		told.detail = latest.Summary
	case latest.Landing.Mode == engine.LandByPullRequest && pr != nil && w.wants(engine.PullRequestUpdated):
		// The runner may see the branch merged before it sees the pull request so, which is why its state is not compared.
		return nil, err
	}
	return told, err
}
