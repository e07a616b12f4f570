package engine

import (
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// A session's first execution exists while it waits for other tasks, so people can follow it, stop it and queue prompts
// behind it. Only its DispatchJob ends the wait. That job runs after the wait is committed, so a task that ends meanwhile
// is either seen by the job, or finds the execution and sets the job again.

const waitAction = "wait"

// AwaitedTask is a task that an execution waits for. It is stored, so a JSON name never changes.
type AwaitedTask struct {
	TaskID id.ID `json:"taskId"`
	// Asked is the obstacle that the pending question is about. Tolerated is one that a person chose to wait out.
	Asked     string `json:"asked,omitempty"`
	Tolerated string `json:"tolerated,omitempty"`
}

// AwaitsTasks reports whether the execution may not start before other tasks are done.
func (e *Execution) AwaitsTasks() bool { return len(e.Awaited) > 0 }

// await makes an execution wait for some more tasks.
func (e *Execution) await(taskIDs []id.ID) {
	for _, taskID := range taskIDs {
		e.Awaited = append(e.Awaited, AwaitedTask{TaskID: taskID})
	}
}

// stopAwaiting lets an execution start without the tasks that meet a condition.
func (e *Execution) stopAwaiting(condition func(AwaitedTask) bool) {
	if e.Awaited = slices.DeleteFunc(e.Awaited, condition); len(e.Awaited) == 0 {
		e.Awaited = nil
	}
}

// applyDependencyEdit brings an execution that no agent has had up to date with its task's edited dependencies.
func (c *Change) applyDependencyEdit(before []id.ID) {
	e, after := c.unfinished(), c.task.After
	if e == nil || slices.Equal(before, after) || e.OfferedAt != nil || e.RetryOfID != "" || c.Session(e.SessionID).hasBegun() {
		return
	}
	e.await(addedTasks(before, after))
	e.stopAwaiting(func(a AwaitedTask) bool { return !slices.Contains(after, a.TaskID) && a.TaskID != c.task.ParentID })
	if !slices.ContainsFunc(e.Awaited, AwaitedTask.isAskedAbout) {
		c.withdrawDependencyQuestion(e)
	}
	if e.AwaitsTasks() {
		e.DispatchedAt = nil
	}
	c.setJob(DispatchJob, e.ID, c.Now)
}

// hasBegun reports whether an agent has had a prompt of the session. From then on, it waits for no task.
func (s *Session) hasBegun() bool { return s.SubtaskCount > 0 }

func (a AwaitedTask) isAskedAbout() bool { return a.Asked != "" }

// checkAwaited ends an execution's wait if all its tasks are done. It asks a person about one that will not be, and takes
// the question back if that changes.
func (c *Change) checkAwaited(e *Execution) error {
	switch {
	case e.AwaitsChildren() && !c.haveChildrenEnded(e):
		return nil
	case e.Trigger == TriggerReview:
		return c.takeVerdict(e)
	case e.Trigger == TriggerChildren:
		c.takeResults(e)
		return c.enforceLimits(e)
	}
	taskIDs := e.awaitedIDs()
	slices.Sort(taskIDs) // Changes that set jobs for the same tasks must do so in one order, or they could deadlock.
	needEach(c, Tasks, taskIDs)
	s, areDone := c.Session(e.SessionID), true
	var blocked []id.ID
	for _, taskID := range taskIDs {
		other, a := read(c, Tasks, taskID), e.awaited(taskID)
		standing := c.standingFor(s, other)
		areDone = areDone && standing == standingDone
		if standing == standingUnknown {
			c.setJob(DependentsJob, taskID, c.Now)
		}
		obstacle := obstacleKey(other, standing)
		if a.isAskedAbout() && a.Asked != obstacle {
			a.Asked = ""
			c.withdrawDependencyQuestion(e)
		}
		if a.Tolerated != obstacle {
			a.Tolerated = ""
		}
		if obstacle != "" && a.Tolerated == "" {
			blocked = append(blocked, taskID)
		}
	}
	switch {
	case areDone:
		e.Awaited = nil
		c.findBaseSession(s) // By the time of the claim, that task may have begun another.
		if c.task.ParentID != "" {
			return c.enforceLimits(e) // Its siblings may have spent the budget.
		}
	case len(blocked) > 0 && e.HaltQuestionID == "":
		return c.askAboutObstacle(e, e.awaited(blocked[0]))
	}
	return nil
}

func (e *Execution) awaitedIDs() []id.ID {
	taskIDs := make([]id.ID, len(e.Awaited))
	for i, a := range e.Awaited {
		taskIDs[i] = a.TaskID
	}
	return taskIDs
}

func (e *Execution) awaited(taskID id.ID) *AwaitedTask {
	return &e.Awaited[slices.IndexFunc(e.Awaited, func(a AwaitedTask) bool { return a.TaskID == taskID })]
}

// obstacleKey differs for each time that a task needs a person. It is empty while the task needs none.
func obstacleKey(other *Task, standing Standing) string {
	switch {
	case obstacles[standing] == "":
		return ""
	case other == nil:
		return string(standing)
	}
	return string(standing) + " " + string(other.CurrentExecutionID)
}

func (c *Change) askAboutObstacle(e *Execution, a *AwaitedTask) error {
	other := read(c, Tasks, a.TaskID)
	standing, name := c.standingFor(c.Session(e.SessionID), other), string(a.TaskID)
	q := haltQuestion(DependencyQuestion, "Go on without it", "", text.JSON(fmt.Sprintf(`{"taskId":%q,"standing":%q}`, a.TaskID, standing)))
	if other != nil {
		// A limited token that reads this question may not see the work of another bot or project.
		if project := c.task.WorkProject(); other.BotID == e.BotID && (project == "" || project == other.WorkProject()) {
			name = "“" + text.Headline(other.Title, headlineLength) + "” (" + name + ")"
		}
		q.Actions = append([]Choice{{Label: "Keep waiting", Value: waitAction}}, q.Actions...)
	}
	q.Prompt = fmt.Sprintf("This task waits for %s, which %s. What should it do?", name, obstacles[standing])
	a.Asked = obstacleKey(other, standing)
	return c.halt(e, haltedByDependency, q)
}

func (c *Change) withdrawDependencyQuestion(e *Execution) {
	if e.HaltReason == haltedByDependency {
		c.closeQuestion(e, get(c, Questions, e.HaltQuestionID), QuestionExpired, nil)
	}
}

// applyDependencyAnswer has an execution wait out the obstacle that it asked about, or go on without that task.
func (c *Change) applyDependencyAnswer(e *Execution, keepWaiting bool) {
	if keepWaiting {
		a := &e.Awaited[slices.IndexFunc(e.Awaited, AwaitedTask.isAskedAbout)]
		a.Tolerated, a.Asked = a.Asked, ""
	} else {
		e.stopAwaiting(AwaitedTask.isAskedAbout)
	}
	c.setJob(DispatchJob, e.ID, c.Now)
}
