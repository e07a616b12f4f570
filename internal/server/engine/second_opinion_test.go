package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

type reviewStory struct {
	*familyStory
	reviewer id.ID
}

// newReviewStory is a task that is to be merged, and whose first prompt has changed a file.
func newReviewStory(t *testing.T) reviewStory {
	t.Helper()
	s := reviewStory{familyStory: &familyStory{landingStory: landingStory{enginetest.NewStory(t)}}}
	s.RunnerID, s.reviewer = s.AddRunner(s.BotID, "app"), s.AddBot(enginetest.PullBot, 1)
	in := s.NewTask("Add a route")
	in.Land, in.ReviewerID, in.MaxRounds = engine.LandByMerge, s.reviewer, 1
	s.Create(in)
	s.parent = s.TaskID
	s.change(tests(engine.CheckPassed))
	return s
}

// review has the reviewer do the review that waits, with a verdict unless that is nil.
func (s reviewStory) review(t *testing.T, verdict *engine.NewVerdict, outcome engine.Status) {
	t.Helper()
	e, err := s.World.Claim(s.reviewer, engine.ClaimRequest{})
	require.NoError(t, err)
	require.NotNil(t, e, "no review waits")
	assert.Contains(t, s.Prompt(e.ID), "    Add a route")
	if verdict != nil {
		s.Must(s.Report(e.ID, func(c *engine.Change, e *engine.Execution) error { return c.SubmitVerdict(e, *verdict) }))
	}
	s.Must(s.Finish(e.ID, engine.Result{Outcome: engine.Outcome(outcome)}))
	s.focus(s.parent)
}

var (
	approval  = &engine.NewVerdict{Approve: true}
	objection = &engine.NewVerdict{Comments: []*engine.LineComment{{Path: "a.go", Line: 3, Body: "Handle nil"}}}
)

func TestWorkLandsOnlyOnceItsReviewerApprovesWhatLands(t *testing.T) {
	s := newReviewStory(t)
	assert.Nil(t, s.TryClaim())
	s.review(t, objection, engine.Completed)
	assert.Contains(t, s.Prompt(s.Latest().ID), "    On \"a.go\", line 3:\n    \n    Handle nil")
	s.change(tests(engine.CheckPassed))
	s.review(t, approval, engine.Completed)
	s.ExpectPrompt("Merge into the base")

	for range 2 { // Each fix of the landing is reviewed too, and the fixes stay bounded.
		s.Claim()
		s.FailWith(engine.Failure{Code: "LANDING_CONFLICT"})
		s.change()
		s.review(t, approval, engine.Completed)
	}
	s.Claim()
	s.FailWith(engine.Failure{Code: "LANDING_CONFLICT"})
	s.ExpectStatus(engine.Failed)
}

func TestRoundsOfReviewAreBounded(t *testing.T) {
	s := newReviewStory(t)
	s.review(t, objection, engine.Completed)
	s.change()
	s.review(t, objection, engine.Completed)
	s.ExpectStatus(engine.Failed)
	assert.Equal(t, "REVIEW_NOT_APPROVED", s.Latest().Error.Code)
	assert.Contains(t, s.Latest().Summary, "Handle nil")

	s.Type("Do as it says")
	s.change()
	s.review(t, objection, engine.Completed)
	assert.Equal(t, engine.TriggerReviewComments, s.Latest().Trigger, "a person's prompt grants fresh rounds")
}

func TestOnlyAVerdictOfACompletedReviewApproves(t *testing.T) {
	for name, end := range map[string]func(reviewStory){
		"no verdict":                  func(s reviewStory) { s.review(t, nil, engine.Completed) },
		"a failure after a verdict":   func(s reviewStory) { s.review(t, approval, engine.Failed) },
		"a stop of the review's task": func(s reviewStory) { s.Stop() },
	} {
		s := newReviewStory(t)
		end(s)
		s.focus(s.parent)
		s.ExpectStatus(engine.Failed)
		assert.Equal(t, []any{"REVIEW_FAILED", engine.OpinionMissing, engine.ResultFailed}, []any{s.Latest().Error.Code, s.TheSession().SecondOpinion.Status, s.Latest().Result()}, name)
		s.Must(s.land(engine.LandByMerge))
	}
}

func TestAStopReachesTheReviewerAndAnAuthorCannotApprove(t *testing.T) {
	s := newReviewStory(t)
	review := s.TaskID
	s.focus(s.parent)
	s.Stop()
	assert.Equal(t, engine.Stopped, s.Task(review).Status)
	s.Type("Go on")
	s.Claim()
	s.ExpectRefusal(fault.CodeForbidden, "not a review", s.AsBot(func(c *engine.Change, e *engine.Execution) error { return c.SubmitVerdict(e, *approval) }))
	in := s.NewTask("Review yourself")
	in.ReviewerID = s.BotID
	s.ExpectRefusal(fault.CodeInvalidInput, "is the bot that does the work", enginetest.Error(s.CreateTask(in)))
}

func TestWorkThatOnlyAChildDidInTheParentsFolderIsReviewed(t *testing.T) {
	s := newFamily(t, func(in *engine.NewTask) { in.Worktree = false })
	reviewer := s.AddBot(enginetest.PullBot, 1)
	s.Must(s.ToTask(func(c *engine.Change) error {
		return c.UpdateTask(func(edit *engine.Edit) error {
			edit.ReviewerID = reviewer
			return nil
		})
	}))
	child := s.spawn("Do all of it")
	s.Complete()
	s.focus(child)
	s.change()
	s.focus(s.parent)
	s.Claim()
	s.Complete()
	s.focus(s.parent)
	assert.Equal(t, engine.TriggerReview, s.Latest().Trigger)

	// The reviewer shares the folder too, so a file that it changes would be nobody's checked work.
	e, err := s.World.Claim(reviewer, engine.ClaimRequest{})
	require.NoError(t, err)
	s.Must(s.Report(e.ID, func(c *engine.Change, e *engine.Execution) error {
		_, _, err := c.ReportCheckpoint(e, engine.NewCheckpoint{SubtaskID: e.SubtaskID, Ref: "ref", ChangesFiles: true, Last: true})
		return fault.First(err, c.SubmitVerdict(e, *approval))
	}))
	s.Must(s.Finish(e.ID, engine.Result{Outcome: engine.Outcome(engine.Completed)}))
	s.focus(s.parent)
	assert.Contains(t, s.Latest().Error.Message, "changed files in the project's folder")
}
