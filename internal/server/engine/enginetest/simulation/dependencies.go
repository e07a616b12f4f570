package simulation

import (
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

var dependencyActions = []action{{"edit the dependencies", 3, withTask(editDependencies)}}

// randomDependencies returns up to three tasks. They may repeat, and may close a cycle.
func (s *simulation) randomDependencies() (after []id.ID) {
	for range s.random.IntN(4) {
		if t := pick(s, s.topics); t != nil && t.taskID != "" {
			after = append(after, t.taskID)
		}
	}
	return after
}

func editDependencies(s *simulation, _ *topic, task *engine.Task) {
	var after []id.ID
	if !s.isDraining && s.oneIn(2) {
		after = s.randomDependencies()
	}
	s.submit(s.onTask(task.ID, func(c *engine.Change) error {
		return c.UpdateTask(func(edit *engine.Edit) error {
			edit.After = after
			return nil
		})
	}))
}

// progressOf says whether a task is done, and if not, whether it is on its way there. It does not use the engine's standings.
func (s *simulation) progressOf(taskID id.ID) (isDone, isUnderWay bool) {
	task := s.Task(taskID)
	switch {
	case task == nil:
		return false, false
	case s.topicOf[taskID].unfinished != "" || task.NextRunAt != nil && (task.Status == engine.Upcoming || !task.NextRunAt.After(s.Now)):
		return false, true
	case task.Status != engine.Completed:
		return false, task.Status == engine.Upcoming && task.TriggerID != ""
	}
	session := s.Session(s.Execution(task.CurrentExecutionID).SessionID)
	if len(s.Queue(session.ID)) > 0 || session.Review == engine.ReviewDiscarded {
		return false, false
	}
	isDone = task.Land == "" || session.Review == "" || session.Review == engine.ReviewLanded
	return isDone, !isDone && session.PullRequest != nil && session.PullRequest.State == engine.PullRequestOpen
}

// startsAfterItsDependencies checks that a session's first prompt waits for each of its task's dependencies, until that is done or a person lets it go.
func startsAfterItsDependencies(s *simulation, commit *engine.Effects, write engine.Write) {
	e, _ := write.After.(*engine.Execution)
	if e == nil || e.Finished() {
		return
	}
	task := s.Task(e.TaskID)
	if e.AwaitsTasks() && (isGiven(e) || e.DispatchedAt != nil) {
		violate("dependencies: %s was dispatched while it waits", e.ID)
	}
	before, _ := write.Before.(*engine.Execution)
	if before == nil {
		if len(s.Subtasks(e.SessionID)) == 0 && len(e.Awaited) != len(task.After) {
			violate("dependencies: %s does not wait for all of %v", e.ID, task.After)
		}
		return
	}
	isWaived := slices.ContainsFunc(commit.Events, func(event engine.Event) bool {
		return event.Type == engine.InterventionResolved && s.answers[event.Facts.InterventionID] == "continue"
	})
	for _, a := range before.Awaited {
		isAwaited := slices.ContainsFunc(e.Awaited, func(still engine.AwaitedTask) bool { return still.TaskID == a.TaskID })
		if isAwaited || !slices.Contains(task.After, a.TaskID) || isWaived && a.Asked != "" {
			continue
		}
		if isDone, _ := s.progressOf(a.TaskID); !isDone {
			violate("dependencies: %s stopped waiting for %s, which is not done", e.ID, a.TaskID)
		}
		s.totals.Released++
	}
}

// noDependentWaitsUnseen checks that an execution waits for tasks only while a job will look at them, one of them is
// under way, or a person has been asked.
func noDependentWaitsUnseen(s *simulation) {
	for _, t := range s.topics {
		e := s.Execution(t.unfinished)
		if e == nil || !e.AwaitsTasks() || !s.JobTime(engine.DispatchJob, e.ID).IsZero() {
			continue
		}
		hasJob := func(a engine.AwaitedTask) bool { return !s.JobTime(engine.DependentsJob, a.TaskID).IsZero() }
		if slices.ContainsFunc(e.Awaited, hasJob) {
			continue
		}
		areDone := true
		for _, a := range e.Awaited {
			isDone, isUnderWay := s.progressOf(a.TaskID)
			if areDone = areDone && isDone; !isDone && !isUnderWay && a.Tolerated == "" && len(s.PendingQuestions(e.ID)) == 0 {
				violate("dependencies: %s waits for %s, which needs a person, and nobody was asked", e.ID, a.TaskID)
			}
		}
		if areDone {
			violate("dependencies: %s still waits, though all its tasks are done", e.ID)
		}
	}
}

func dependenciesHaveNoCycle(s *simulation, _ *engine.Effects, write engine.Write) {
	task, _ := write.After.(*engine.Task)
	if task == nil {
		return
	}
	// This ends, because there was no cycle before the write.
	for open := slices.Clone(task.After); len(open) > 0; open = open[1:] {
		if open[0] == task.ID {
			violate("dependencies: %s waits for itself", task.ID)
		}
		if other := s.Task(open[0]); other != nil {
			open = append(open, other.After...)
		}
	}
}
