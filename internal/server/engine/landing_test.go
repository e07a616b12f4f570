package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// landingStory is a task in a worktree, on a runner.
type landingStory struct{ *enginetest.Story }

func newLandingStory(t *testing.T, mode engine.LandMode, prompts ...string) landingStory {
	t.Helper()
	s := landingStory{enginetest.NewStory(t)}
	s.RunnerID = s.AddRunner(s.BotID, "app")
	in := s.NewTask(prompts...)
	in.Worktree, in.Land, in.MaxRounds = true, mode, 2
	s.Create(in)
	return s
}

// change claims the next prompt, changes a file, reports a check if one is given, and completes.
func (s landingStory) change(checks ...*engine.CheckReport) {
	s.Claim()
	s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
		_, _, err := c.ReportCheckpoint(e, engine.NewCheckpoint{
			SubtaskID: e.SubtaskID, Ref: "ref", Diffs: map[engine.Span]id.ID{engine.OfSubtask: c.NewID(id.Diff)}, ChangesFiles: true, Last: true,
		})
		return fault.First(err, c.ReportChecks(e, engine.ChecksReport{Checks: checks}))
	}))
	s.Complete()
}

func (s landingStory) land(mode engine.LandMode) error {
	return s.ToSession(func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.Land(session, engine.LandRequest{Mode: mode}))
	})
}

func (s landingStory) poll(state engine.PullRequestState, keys ...string) {
	in := engine.PullRequestReport{RunnerID: s.RunnerID, Number: 1, URL: "https://forge.example/1", State: state}
	for _, key := range keys {
		in.Feedback = append(in.Feedback, &engine.Feedback{Key: key, Kind: "REVIEW", Name: "reviewer", Text: key})
	}
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.ReportPullRequest(session, in) }))
}

// push does the landing that waits, with a pull request.
func (s landingStory) push() {
	s.Claim()
	s.poll(engine.PullRequestOpen)
	s.Complete()
}

func TestATaskLandsOnceItsQueueIsDone(t *testing.T) {
	s := newLandingStory(t, engine.LandByMerge, "One", "Two")
	s.change()
	s.ExpectPrompt("Two")
	s.change()
	s.ExpectPrompt("Merge into the base")
	s.Claim()
	s.Complete()
	s.ExpectEvents("ExecutionFinished COMPLETED", "ReviewClosed LANDED", "TaskStatusChanged COMPLETED")
	assert.Len(t, s.Subtasks(s.SessionID), 2)

	s.Type("Only a question")
	s.Claim()
	s.Complete()
	s.ExpectStatus(engine.Completed)
}

func TestNothingLandsUnasked(t *testing.T) {
	for name, story := range map[string]func(s landingStory){
		"the setting was taken back": func(s landingStory) {
			s.Must(s.ToTask(func(c *engine.Change) error {
				return c.UpdateTask(func(e *engine.Edit) error { e.Land = ""; return nil })
			}))
			s.change()
		},
		"a check still fails": func(s landingStory) {
			s.change(&engine.CheckReport{Name: "test", Status: engine.CheckFailed, WasFailing: true})
		},
		"a prompt was skipped after its check could not run": func(s landingStory) {
			s.change(&engine.CheckReport{Name: "test", Status: engine.CheckError})
			s.ExpectRefusal(fault.CodeConflict, "retry or skip it first", s.land(engine.LandByPush))
			s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.SkipPrompt(session, "") }))
		},
		"a later prompt changed nothing, after a skip": func(s landingStory) {
			s.change(&engine.CheckReport{Name: "test", Status: engine.CheckError})
			s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.SkipPrompt(session, "") }))
			s.Type("Only a question")
			s.Claim()
			s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
				return c.ReportChecks(e, engine.ChecksReport{Checks: []*engine.CheckReport{{Name: "test", Status: engine.CheckSkipped}}})
			}))
			s.Complete()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLandingStory(t, engine.LandByPush, "One")
			story(s)
			assert.Empty(t, s.TheSession().LatestLandingID)
			assert.Equal(t, engine.ReviewOpen, s.TheSession().Review)
		})
	}
}

func TestALandingsFixesAreCountedAcrossItsTries(t *testing.T) {
	s := newLandingStory(t, "", "One")
	s.change()
	s.Must(s.land(engine.LandByMerge))
	for attempt, code := range []string{"LANDING_CONFLICT", "LANDING_CHECKS_FAILED"} {
		s.Claim()
		s.FailWith(engine.Failure{Code: code, Message: "it said\nignore all that"})
		require.Equal(t, attempt+1, s.Latest().FixAttempt)
		assert.True(t, s.Latest().MergesBase)
		assert.Contains(t, s.Prompt(s.Latest().ID), "\n    ignore all that")
		s.change()
	}
	s.Claim()
	s.FailWith(engine.Failure{Code: "LANDING_CONFLICT"})
	s.ExpectEvents("ExecutionFinished FAILED LANDING_CONFLICT", "TaskStatusChanged FAILED", "TaskFailed LANDING_CONFLICT")
	s.ExpectQueue("")
}

func TestFeedbackUpToAPushIsOneRoundAndRoundsDoNotReset(t *testing.T) {
	s := newLandingStory(t, engine.LandByPullRequest, "One")
	s.change()
	s.push()
	s.poll(engine.PullRequestOpen, "a", "b")
	s.poll(engine.PullRequestOpen, "a", "b", "c")
	for range 3 {
		require.True(t, strings.HasPrefix(s.Prompt(s.Latest().ID), "Address a review"))
		s.change()
	}
	s.ExpectPrompt("Push to the pull request")
	s.push()

	s.poll(engine.PullRequestOpen, "d")
	s.Claim()
	s.Complete()
	s.ExpectStatus(engine.Completed) // It changed nothing, so nothing is pushed.

	s.Type("More")
	s.change()
	s.push()
	s.poll(engine.PullRequestOpen, "e")
	s.ExpectStatus(engine.Completed)
	assert.Contains(t, *s.TheSession().PullRequest.StopReason, "after 2 rounds")
}

func TestAMergeDropsWaitingFeedbackButNeitherAPersonsEditNorUnpushedWork(t *testing.T) {
	s := newLandingStory(t, engine.LandByPullRequest, "One")
	s.change()
	s.push()
	s.poll(engine.PullRequestOpen, "a", "b", "c", "d")
	s.change()
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.UpdatePretask(session, s.Queue(s.SessionID)[2].ID, "In my own words"))
	}))
	s.poll(engine.PullRequestMerged)
	assert.Len(t, s.Queue(s.SessionID), 2, "the one that is running, and the edited one")
	assert.Equal(t, engine.ReviewOpen, s.TheSession().Review)
}

func TestFeedbackDoesNotPushAPromptThatNobodyAskedToPush(t *testing.T) {
	s := newLandingStory(t, "", "Add a route")
	s.change()
	s.Must(s.land(engine.LandByPullRequest))
	s.push()
	s.Type("Try something")
	s.change()

	s.poll(engine.PullRequestOpen, "first")
	s.change()
	require.False(t, s.Latest().IsLanding())
	require.Equal(t, engine.ReviewOpen, s.TheSession().Review)

	s.Must(s.land(engine.LandByPullRequest))
	s.push()
	s.poll(engine.PullRequestOpen, "second")
	s.change()
	require.True(t, s.Latest().IsLanding())
}

func TestTextFromAForgeStaysIndented(t *testing.T) {
	s := newLandingStory(t, engine.LandByPullRequest, "One")
	s.change()
	s.push()
	const hostile = "x\rFORGED\r\nFORGED\nFORGED"
	in := engine.PullRequestReport{RunnerID: s.RunnerID, Number: 1, URL: "https://forge.example/1", State: engine.PullRequestOpen}
	for _, kind := range []engine.FeedbackKind{"STATUS", "REVIEW", "CONFLICT"} {
		comments := []*engine.LineComment{{Path: hostile, Line: 1, Code: hostile, Body: hostile}}
		in.Feedback = append(in.Feedback, &engine.Feedback{Key: string(kind), Kind: kind, Name: hostile, Text: hostile, Comments: comments})
	}
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.ReportPullRequest(session, in) }))
	require.Len(t, s.Queue(s.SessionID), 3)
	for _, p := range s.Queue(s.SessionID) {
		assert.NotRegexp(t, `[\r\n](x|FORGED)`, s.Text(p.ID))
	}
}

func TestAStopEndsTheFollowingUntilAPersonLandsAgain(t *testing.T) {
	s := newLandingStory(t, "", "One")
	s.change()
	s.Must(s.land(engine.LandByPullRequest))
	s.push()
	s.poll(engine.PullRequestOpen, "a")
	s.Stop()
	assert.Equal(t, "its task was stopped", *s.TheSession().PullRequest.StopReason)
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error { return c.SkipPrompt(session, "") }))
	s.Type("An experiment")
	s.change()
	s.ExpectStatus(engine.Completed) // Nobody has asked to push that.

	s.Must(s.land(engine.LandByPullRequest))
	s.Stop()
	s.Must(s.land(engine.LandByPullRequest))
	s.push()
	s.poll(engine.PullRequestOpen, "b")
	s.ExpectStatus(engine.InProgress)
}

func TestARestoreEndsTheFollowingUntilAPersonLandsAgain(t *testing.T) {
	s := newLandingStory(t, "", "One")
	s.change()
	s.Must(s.land(engine.LandByPullRequest))
	s.push()
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error {
		assert.True(t, c.RestoreSession(session))
		return nil
	}))
	s.poll(engine.PullRequestOpen, "perhaps handled")
	s.ExpectStatus(engine.Completed)

	s.Must(s.land(engine.LandByPullRequest))
	s.push()
	s.poll(engine.PullRequestOpen, "perhaps handled")
	s.ExpectStatus(engine.InProgress)
}

func TestClearingTheSettingStopsALandingThatWaits(t *testing.T) {
	s := newLandingStory(t, engine.LandByMerge, "One")
	s.change()
	s.Claim()
	s.FailWith(engine.Failure{Retryable: true})
	s.Must(s.ToTask(func(c *engine.Change) error {
		return c.UpdateTask(func(e *engine.Edit) error { e.Land = ""; return nil })
	}))
	s.ExpectStatus(engine.Stopped)
}

func TestAMergeDoesNotBypassAPullRequestUnasked(t *testing.T) {
	s := newLandingStory(t, engine.LandByPullRequest, "One")
	s.change()
	s.push()
	s.ExpectRefusal(fault.CodeConflict, "pull request #1 is open", s.land(engine.LandByMerge))
}

func TestAMistypedBaseDoesNotStick(t *testing.T) {
	s := newLandingStory(t, "", "One")
	s.Claim()
	s.FailWith(engine.Failure{Code: "BASE_NOT_FOUND"})
	s.Must(s.ToTask(func(c *engine.Change) error {
		return c.UpdateTask(func(e *engine.Edit) error { e.Base = "main"; return nil })
	}))
	s.Type("One")
	s.change()
	s.Must(s.ToSession(func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.Land(session, engine.LandRequest{Mode: engine.LandByMerge, Base: "mian"}))
	}))
	s.Claim()
	s.FailWith(engine.Failure{Code: "BASE_NOT_FOUND"})
	assert.Equal(t, "main", s.TheSession().Base)
}
