package mcp

import (
	"context"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/summary"
)

// workView is how far a session's changes are on their way into its base.
type workView struct {
	SessionID     id.ID               `json:"sessionId"`
	Review        engine.ReviewStatus `json:"review,omitempty" jsonschema:"OPEN while they wait for a person; then LANDED, ACCEPTED or DISCARDED."`
	Branch        *engine.BranchState `json:"branch,omitempty" jsonschema:"How it stands to its base, with the first 10 files that would conflict."`
	PullRequest   *pullRequestView    `json:"pullRequest,omitempty"`
	LatestLanding *landingView        `json:"latestLanding,omitempty" jsonschema:"The latest try. A failure is not final while the task is IN_PROGRESS."`
}

type pullRequestView struct {
	Number     int                     `json:"number"`
	URL        string                  `json:"url"`
	State      engine.PullRequestState `json:"state" jsonschema:"OPEN, MERGED or CLOSED."`
	IsFollowed bool                    `json:"isFollowed" jsonschema:"Whether its failed statuses, reviews and conflicts go to the bot."`
	StopReason string                  `json:"stopReason,omitempty" jsonschema:"Why not. land_task with PR follows it again."`
	Rounds     int                     `json:"rounds"`
	MaxRounds  int                     `json:"maxRounds"`
}

type landingView struct {
	Mode    engine.LandMode `json:"mode"`
	Squash  bool            `json:"squash,omitempty"`
	Status  engine.Status   `json:"status" jsonschema:"Only COMPLETED means that it succeeded."`
	Summary string          `json:"summary,omitempty"`
	Error   string          `json:"error,omitempty" jsonschema:"What to change."`
	Checks  []summary.Check `json:"checks,omitempty" jsonschema:"On the work together with its base."`
}

// workOf returns nil for a session that has no changes, no branch and no landing.
func (c *call) workOf(ctx context.Context, s *engine.Session) (*workView, error) {
	if s.Review == "" && s.BranchState == nil && s.LatestLandingID == "" {
		return nil, nil
	}
	w := &workView{SessionID: s.ID, Review: s.Review}
	if s.BranchState != nil {
		w.Branch = new(*s.BranchState)
		w.Branch.Conflicts = mapped(first(w.Branch.Conflicts, fewItems), func(path string) string { return cut(path, lineText) })
	}
	if pr := s.PullRequest; pr != nil {
		w.PullRequest = &pullRequestView{pr.Number, pr.URL, pr.State, pr.IsFollowed(), text.Of(pr.StopReason), pr.Rounds, pr.MaxRounds}
	}
	if s.LatestLandingID == "" {
		return w, nil
	}
	e, err := loadOne(ctx, s.LatestLandingID, c.Tasks.Executions)
	if e == nil {
		return w, err
	}
	checks, err := loadOne(ctx, e.ID, c.Tasks.ChecksOf)
	w.LatestLanding = &landingView{
		Mode: e.Landing.Mode, Squash: e.Landing.Squash, Status: e.Status, Summary: cut(e.Summary, shortText), Checks: summary.Checks(checks),
	}
	if e.Error != nil {
		w.LatestLanding.Error = cut(e.Error.Code+": "+e.Error.Message, shortText)
	}
	return w, err
}
