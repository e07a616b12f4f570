package engine

import (
	"cmp"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// Start runs an upcoming task.
func (c *Change) Start(key string, arguments ...Argument) error {
	return c.launch(ActionStart, key, func() error { return c.startSession(&Execution{Trigger: TriggerManual}, arguments) })
}

// Run is Start for an upcoming task, and Restart for any other.
func (c *Change) Run(key string, arguments ...Argument) error {
	_, err := c.once(newKey(key, "run", c.Actor.ID, c.task.ID), func() (id.ID, error) {
		if c.task.Status == Upcoming {
			return c.task.ID, c.Start("", arguments...)
		}
		_, err := c.Restart("", arguments...)
		return c.task.ID, err
	})
	return err
}

// launch looks at the idempotency key before the task's status, which would refuse a repeat.
func (c *Change) launch(action Action, key string, start func() error) error {
	_, err := c.once(newKey(key, string(action), c.Actor.ID, c.task.ID), func() (id.ID, error) {
		if err := c.task.Allow(action); err != nil {
			return "", err
		}
		return c.task.ID, start()
	})
	return err
}

// startSession opens a new session of the task, with e as the execution of its first prompt, and queues the initial pretasks.
// An edited copy of one of those prompts runs in its place, and moves to the new session.
func (c *Change) startSession(e *Execution, arguments []Argument, edited ...*Pretask) error {
	t := c.task
	c.need(TaskInstructions.Key(t.ID), InitialPretasks.Key(t.ID), PinnedBots.Key(t.BotID), BotInstructions.Key(t.BotID))
	c.bindTask()
	if t.MaxChildren > 0 && c.latest() != nil {
		c.stopChildren(c.Session(c.latest().SessionID))
	}
	instructions := c.taskInstructions()
	s := c.createSession(t.WorkspaceID, &Session{
		SessionFacts: SessionFacts{TaskID: t.ID, BotID: t.BotID, Title: t.Title, Project: t.WorkProject(), Worktree: t.Worktree, AutoExecute: true},
		Binding:      t.Binding, DocumentVersionID: instructions.VersionID, LandingState: LandingState{Base: t.Base}, Model: t.Model,
	})
	if e.Trigger == TriggerDelivery {
		c.takeDeliveries(s)
	}
	isManual := e.Trigger == TriggerManual || e.Trigger == TriggerRestart
	e.Condition = c.conditionFor(isManual || slices.ContainsFunc(c.deliveriesOf(s), func(d *Delivery) bool { return d.ReplayOfID != "" }))

	template := append([]string{t.firstPrompt(instructions.Content)}, c.initialPretasks()...)
	prompts, err := s.fillParameters(t.Parameters, arguments, template)
	switch {
	case err == nil:
		return c.startPrompts(s, e, prompts, edited)
	case isManual:
		return err
	}
	// Nobody is there to read the error, so it becomes the run's failure.
	if err := c.startExecution(s, e, template[0]); err != nil {
		return err
	}
	return c.finish(e, Failed, &Failure{Code: "BAD_PARAMETERS", Message: fault.From(err).Message})
}

// startPrompts starts a new session's first prompt, and queues the others.
func (c *Change) startPrompts(s *Session, e *Execution, prompts []string, edited []*Pretask) error {
	prompt, initial, origins := prompts[0], prompts[1:], originsOf(prompts)
	edits := map[string]*Pretask{}
	for _, p := range edited {
		edits[p.Origin] = p
	}
	first := edits[origins[0]]
	if first != nil {
		prompt, e.PretaskID = c.contentOf(first), first.ID
	}
	if err := c.startExecution(s, e, prompt); err != nil {
		return err
	}
	var queued []*Pretask
	if first != nil {
		c.movePretask(first, s)
		first.OrderIndex = 0
		c.markRunning(first, e)
	}
	for i, content := range initial {
		p := edits[origins[i+1]]
		if p == nil {
			p = c.newPretask(s, content)
			p.FromTask, p.Origin = true, origins[i+1]
		}
		queued = append(queued, p)
	}
	c.addPretasks(s, nil, queued...)
	return nil
}

// startExecution makes e the first attempt at a prompt in a session.
func (c *Change) startExecution(s *Session, e *Execution, prompt string) error {
	c.need(PinnedBots.Key(s.BotID), promptParts(s))
	bot, err := c.activeBot(s.WorkspaceID, "", s.BotID)
	if err != nil {
		return err
	}
	if c.task == nil {
		if err := c.createTaskFor(s, prompt); err != nil {
			return err
		}
	}
	e.Attempt, e.IsWebhook = 1, bot.Kind == WebhookBot
	if !s.hasBegun() {
		e.await(c.task.After)
	}
	c.addExecution(s, e, c.buildPrompt(s, e, prompt))
	return nil
}

// addExecution makes e the task's latest execution. Every execution begins here.
func (c *Change) addExecution(s *Session, e *Execution, prompt Prompt) {
	t, previous := c.task, c.latest()
	t.ExecutionCount++
	e.Row, e.NewPrompt, e.Status, e.CreatedAt = c.newRow(id.Execution, t.WorkspaceID), &prompt, InProgress, c.Now
	e.TaskID, e.Version = t.ID, t.ExecutionCount
	e.TimeoutSeconds, e.TokenBudget, e.MaxCostUSD = t.TimeoutSeconds, t.TokenBudget, t.MaxCostUSD
	e.SessionID, e.BotID, e.RunnerID, e.DocumentVersionID = s.ID, s.BotID, s.RunnerID, s.DocumentVersionID
	e.Project, e.Worktree, e.Binding = s.Project, s.Worktree, s.Binding
	e.FirstAttemptID = cmp.Or(e.FirstAttemptID, e.ID)
	e.SkippedBefore, t.SkippedRuns = t.SkippedRuns, nil
	e.KeepsFolder = !e.Worktree && previous != nil && previous.SessionID == s.ID && previous.Claimed() && timeOrZero(previous.CompletedAt).Equal(c.Now)
	c.insert(e)
	t.CurrentExecutionID, s.CurrentExecutionID = e.ID, e.ID
	if s.SecondOpinion != nil && (e.Trigger == TriggerPrompt || e.Trigger == TriggerPretask) {
		s.SecondOpinion.Rounds, s.SecondOpinion.LandingFixes = 0, 0
	}
	if e.IsLanding() {
		s.LatestLandingID, s.IsLandingDue, s.HasFeedbackToPush = e.ID, false, false
	}
	c.setJob(DispatchJob, e.ID, later(c.Now, timeOrZero(e.NotBefore)))
	c.emit(e, ExecutionCreated, Facts{})
}

// createTaskFor makes a task from the first prompt that runs in a session which was opened without one.
func (c *Change) createTaskFor(s *Session, prompt string) error {
	if text.Blank(s.Title) {
		s.Title = cmp.Or(text.Headline(prompt, headlineLength), "Untitled")
	}
	settings := DefaultSettings(s.BotID, s.Title)
	settings.Project, settings.Worktree = s.Project, s.Worktree
	if err := c.createTask(NewTask{Instructions: prompt, Settings: settings}); err != nil {
		return err
	}
	if s.FolderKey != "" {
		c.task.Binding = s.Binding
	}
	s.TaskID, s.DocumentVersionID = c.task.ID, c.taskInstructions().VersionID
	return nil
}
