package engine_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/schedule"
)

// familyWorld takes random steps with tasks that have children, reviewers and conditions.
type familyWorld struct {
	*enginetest.World
	t                *testing.T
	random           *rand.Rand
	author, reviewer id.ID
	runnerID         id.ID
	tasks            []id.ID
	// reported counts how often each child's result was in a prompt that was made for its parent.
	reported map[id.ID]int
	seen     map[string]int
}

func TestRandomFamiliesEndWithEveryResultReportedOnce(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(300) {
		w := &familyWorld{World: enginetest.NewWorld(seed), t: t, random: rand.New(rand.NewPCG(seed, 2)), reported: map[id.ID]int{}, seen: seen}
		w.author, w.reviewer, w.OnCommit = w.AddBot(enginetest.PullBot, 3), w.AddBot(enginetest.PullBot, 1), w.observe
		w.runnerID = w.AddRunner(w.author, "app")
		w.Announce(w.runnerID, engine.Folder{Project: "app", Key: "key", Conditions: []string{engine.ConditionChanged}})
		for i := range 3 {
			in := engine.NewTask{Settings: engine.DefaultSettings(w.author, "Split"), Start: i > 0, Schedule: &schedule.Input{Cron: new("@hourly")}}
			in.MaxChildren, in.ReviewerID, in.Land, in.MaxRounds, in.Condition = 4, w.reviewer, engine.LandByMerge, 2, engine.ConditionChanged
			require.NoError(t, enginetest.Error(w.CreateTask(in)))
		}
		for range 400 {
			w.step()
		}
		w.drain(seed)
	}
	for _, what := range []string{"CHILDREN", "REVIEW", "REVIEW_COMMENTS", "LAND", "RunSkipped CONDITION"} {
		assert.Greater(t, seen[what], 50, what)
	}
}

func (w *familyWorld) observe(effects *engine.Effects) {
	for _, event := range effects.Events {
		w.seen[enginetest.Describe(event)]++
	}
	for _, write := range effects.Writes {
		if task, ok := write.After.(*engine.Task); ok && write.Before == nil {
			w.tasks = append(w.tasks, task.ID)
		}
		e, _ := write.After.(*engine.Execution)
		before, _ := write.Before.(*engine.Execution)
		switch {
		case e == nil:
		case before == nil:
			w.seen[string(e.Trigger)]++
			if task := w.Task(e.TaskID); e.IsLanding() && task.ReviewerID != "" && e.RetryOfID == "" {
				require.Equal(w.t, engine.OpinionApproved, w.Session(e.SessionID).SecondOpinion.Status, "%s lands unapproved work", e.ID)
			}
		case e.Trigger == engine.TriggerChildren && before.AwaitsTasks() && !e.AwaitsTasks():
			for _, child := range before.Awaited {
				w.reported[child.TaskID]++
				require.Equal(w.t, 1, w.reported[child.TaskID])
				require.Contains(w.t, w.Prompt(e.ID), child.TaskID)
				require.True(w.t, e.Finished() || w.Task(child.TaskID) == nil || w.latest(child.TaskID).Finished(), "%s was woken early", e.ID)
			}
		}
	}
}

func (w *familyWorld) latest(taskID id.ID) *engine.Execution {
	if task := w.Task(taskID); task != nil {
		return w.Execution(task.CurrentExecutionID)
	}
	return nil
}

// step ignores refusals, since it does not look at what each rule allows.
func (w *familyWorld) step() {
	e := w.latest(w.tasks[len(w.tasks)-1-w.random.IntN(min(8, len(w.tasks)))])
	switch n := w.random.IntN(100); {
	case n < 25:
		if due := w.DueJobs(); len(due) > 0 {
			require.NoError(w.t, w.RunJob(due[w.random.IntN(len(due))]))
		}
	case n < 40:
		w.claim()
	case n < 42:
		w.Now = w.Now.Add(time.Hour)
	case e == nil:
	case n < 92:
		w.work(e)
	case n < 98:
		_ = w.OnTask(e.TaskID, []enginetest.Rule{
			func(c *engine.Change) error { return c.Stop("", true) }, func(c *engine.Change) error { return c.Pause("") },
			(*engine.Change).Resume, (*engine.Change).Resume, func(c *engine.Change) error { return enginetest.Error(c.Restart("")) },
			func(c *engine.Change) error { return enginetest.Error(c.DeleteTask()) },
		}[w.random.IntN(6)])
	default:
		_ = w.OnSession(e.SessionID, func(c *engine.Change, s *engine.Session) error { return c.RetryPrompt(s, "") })
	}
}

func (w *familyWorld) claim() {
	w.Announce(w.runnerID)
	require.NoError(w.t, errors.Join(
		enginetest.Error(w.Claim(w.author, engine.ClaimRequest{RunnerID: w.runnerID})), enginetest.Error(w.Claim(w.reviewer, engine.ClaimRequest{}))))
}

func (w *familyWorld) work(e *engine.Execution) {
	if !e.Claimed() || e.Finished() {
		return
	}
	require.NotEqual(w.t, engine.TriggerReview, e.Trigger, "an agent got a review's execution")
	n, isRetryable := w.random.IntN(10), w.random.IntN(2) == 0 // The rule may run several times.
	require.NoError(w.t, w.Report(e.ID, func(c *engine.Change, e *engine.Execution) error {
		switch {
		case e.Condition != nil && !e.Condition.IsMet:
			return enginetest.Error(c.ReportCondition(e, engine.ConditionReport{IsMet: n < 5}))
		case n == 0:
			return c.Finish(e, engine.Result{Outcome: engine.Outcome(engine.Failed), Error: &engine.Failure{Retryable: isRetryable}}, false)
		case c.Task().IsReview:
			if err := c.SubmitVerdict(e, engine.NewVerdict{Approve: n < 7, Summary: "So"}); err != nil {
				return err
			}
		case n < 4 && !e.IsLanding():
			_, _ = c.CreateChild(e, engine.NewChild{Title: "Part", Instructions: "Part", MaxChildren: n % 2})
			return nil
		case !e.IsLanding():
			checkpoint := engine.NewCheckpoint{SubtaskID: e.SubtaskID, Ref: "ref", Diffs: map[engine.Span]id.ID{engine.OfSubtask: c.NewID(id.Diff)}, ChangesFiles: true, Last: true}
			if _, _, err := c.ReportCheckpoint(e, checkpoint); err != nil {
				return err
			}
		}
		return c.Finish(e, engine.Result{Outcome: engine.Outcome(engine.Completed)}, false)
	}))
}

// drain lets the bots finish. All that may then be unfinished is a child whose parent's prompt is held, where a person sees it.
func (w *familyWorld) drain(seed uint64) {
	for range 200 {
		for _, taskID := range slices.Clone(w.tasks) {
			if e := w.latest(taskID); e != nil {
				_ = w.OnTask(taskID, (*engine.Change).Resume)
				_ = w.OnTask(taskID, func(c *engine.Change) error { return c.SetScheduleEnabled(false) })
				w.work(w.latest(taskID))
			}
		}
		require.NoError(w.t, w.Advance(20*time.Second))
		w.claim()
		if !slices.ContainsFunc(w.tasks, w.isUnderWay) {
			return
		}
	}
	w.t.Fatalf("seed %d: %s never ends", seed, w.tasks[slices.IndexFunc(w.tasks, w.isUnderWay)])
}

func (w *familyWorld) isUnderWay(taskID id.ID) bool {
	e := w.latest(taskID)
	if e == nil || e.Finished() {
		return false
	}
	parent := w.Session(w.Task(taskID).ParentSessionID)
	return !e.AwaitsTasks() || e.AwaitsChildren() || parent == nil || !parent.HoldReason.NeedsPerson()
}
