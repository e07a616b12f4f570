package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/schedule"
)

const (
	defaultTimeoutSeconds = 24 * 60 * 60
	maxTimeoutSeconds     = 366 * defaultTimeoutSeconds
	defaultMaxAttempts    = 3
	maxMaxAttempts        = 100
)

// Task is what to do, and by which bot.
type Task struct {
	record.Row
	record.Listed
	CreatorID  id.ID
	DocumentID id.ID
	Settings
	ScheduleState
	TriggerState
	ConditionState
	Lineage
	// BoundProject is the project of its Binding, even if its Settings name none.
	BoundProject string `bun:",nullzero"`
	Binding

	// CurrentExecutionID is its latest execution. Only that one can be unfinished.
	CurrentExecutionID id.ID `bun:",nullzero"`
	ExecutionCount     int
	Status             Status
	OpenQuestions      int
	// AwaitsTasks is derived from its latest execution.
	AwaitsTasks bool
	Standing    Standing `bun:",nullzero"`
	// EditCount is how often its settings, prompts, schedule or trigger have been edited.
	EditCount int
	CreatedAt time.Time
	UpdatedAt time.Time

	// NewInitialPretasks is set by the change that writes them. Otherwise they are read from the part InitialPretasks.
	NewInitialPretasks *[]string `bun:"-"`
}

// Revision changes with each edit of the task's settings, prompts, schedule or trigger.
func (t *Task) Revision() string { return strconv.Itoa(t.EditCount) }

// Settings are what a person edits. An empty description or project means none, and so does a limit of 0.
type Settings struct {
	BotID          id.ID
	Title          string
	Description    string `bun:",nullzero"`
	Project        string `bun:",nullzero"`
	Worktree       bool
	TimeoutSeconds int
	MaxAttempts    int
	TokenBudget    int64   `bun:",nullzero"`
	MaxCostUSD     float64 `bun:"max_cost_usd,nullzero"`
	// UnansweredSeconds is how long a question may wait before it is declined.
	UnansweredSeconds int `bun:",nullzero"`
	// Checks are the names of the checks to run. nil stands for all of the project's.
	Checks         *[]string
	FixAttempts    int
	OnCheckFailure CheckFailureAction
	// Base is a branch, a remote's branch or a task's id. Land is empty if only a person lands the task's work.
	Base      string   `bun:",nullzero"`
	Land      LandMode `bun:",nullzero"`
	Squash    bool
	MaxRounds int
	// After are the tasks that must be done before a session of this one starts.
	After []id.ID `bun:"after_ids,nullzero"`
	// Condition names what must say yes before a scheduled or triggered run starts its agent.
	Condition string `bun:",nullzero"`
	// MaxChildren is how many child tasks a session may create, with theirs.
	MaxChildren int
	// ReviewerID is the bot that must approve a session's work before it lands by itself.
	ReviewerID id.ID `bun:",nullzero"`

	Model      string      `bun:",nullzero"`
	Parameters []Parameter `bun:",nullzero"`
	// Variables are the names of those, among what its runner offers, that its programs get.
	Variables []string `bun:",nullzero"`
}

// DefaultSettings returns the settings of a task for which only a bot and a title are given.
func DefaultSettings(botID id.ID, title string) Settings {
	return Settings{
		BotID: botID, Title: title, TimeoutSeconds: defaultTimeoutSeconds, MaxAttempts: defaultMaxAttempts,
		FixAttempts: defaultFixAttempts, OnCheckFailure: ThenHold, MaxRounds: defaultMaxRounds,
	}
}

func (s Settings) check() error {
	if s.OnCheckFailure == ThenFix {
		return fault.Invalid("onCheckFailure", "must be HOLD or UNDO; the number of fix attempts is a setting of its own")
	}
	return fault.First(
		text.CheckName("title", s.Title),
		text.CheckBody("description", s.Description),
		checkDuration("timeoutSeconds", s.TimeoutSeconds),
		fault.Range("maxAttempts", s.MaxAttempts, 1, maxMaxAttempts),
		fault.Range("fixAttempts", s.FixAttempts, 0, maxFixAttempts),
		fault.Range("maxRounds", s.MaxRounds, 0, maxMaxRounds),
		fault.Range("maxChildren", s.MaxChildren, 0, maxMaxChildren),
		text.CheckLine("condition", s.Condition),
		checkModel(s.Model),
		checkParameters(s.Parameters),
		CheckVariables(s.Variables),
		checkSquash(s.Land, s.Squash),
		ValidateCheckNames("checks", *cmp.Or(s.Checks, new([]string))),
		checkOptionalProject(s.Project))
}

// SetBudget sets the token budget, or with nil removes it.
func (s *Settings) SetBudget(tokens *int64) error {
	if s.TokenBudget = 0; tokens == nil {
		return nil
	}
	s.TokenBudget = *tokens
	return fault.Range("tokenBudget", *tokens, 1, maxTokens)
}

// SetMaxCost sets the limit on a session's cost, or with nil removes it.
func (s *Settings) SetMaxCost(usd *float64) error {
	s.MaxCostUSD = *cmp.Or(usd, new(float64))
	return checkCostLimit("maxCostUsd", usd)
}

// SetUnanswered sets how long a question may wait, or with nil lets it wait for good.
func (s *Settings) SetUnanswered(seconds *int) error {
	if s.UnansweredSeconds = 0; seconds == nil {
		return nil
	}
	s.UnansweredSeconds = *seconds
	return checkDuration("unansweredSeconds", *seconds)
}

// checkDuration gives its limits with their units, since forms and flags take other units than seconds.
func checkDuration(field string, seconds int) error {
	if seconds < 1 || seconds > maxTimeoutSeconds {
		return fault.Invalid(field, "must be from 1 second to %d days", maxTimeoutSeconds/defaultTimeoutSeconds)
	}
	return nil
}

// NewTask describes a task to create.
type NewTask struct {
	Settings
	Instructions      string
	InitialPretasks   []string
	Schedule          *schedule.Input
	TokenBudget       *int64
	MaxCostUSD        *float64
	UnansweredSeconds *int
	// Checks, unless nil, are the only checks to run.
	Checks         []string
	Start          bool
	IdempotencyKey string
}

// CreateTask adds a task, and starts it if asked to.
func (c *Change) CreateTask(in NewTask) (*Task, error) {
	taskID, err := c.once(CreateKey(c.Actor.ID, in.IdempotencyKey), func() (id.ID, error) {
		if err := c.createTask(in); err != nil {
			return "", err
		}
		if in.Start {
			return c.task.ID, c.startSession(&Execution{Trigger: TriggerManual}, nil)
		}
		return c.task.ID, nil
	})
	if err != nil {
		return nil, err
	}
	if t := get(c, Tasks, taskID); t != nil {
		return t, nil
	}
	return nil, fault.New(fault.CodeConflict, "idempotencyKey", "made a task that has since been deleted; use a new key to create another")
}

func (c *Change) createTask(in NewTask) error {
	if in.OnCheckFailure = cmp.Or(in.OnCheckFailure, ThenHold); in.Checks != nil {
		in.Settings.Checks = &in.Checks
	}
	err := fault.First(in.check(), text.CheckBody("instructions", in.Instructions), checkInitialPretasks(in.InitialPretasks),
		in.SetBudget(in.TokenBudget), in.SetMaxCost(in.MaxCostUSD), in.SetUnanswered(in.UnansweredSeconds), c.checkTaskBase(in.Base))
	if err != nil {
		return err
	}
	if _, err := c.activeBot(c.Actor.WorkspaceID, "botId", in.BotID); err != nil {
		return err
	}
	if in.After, err = c.settleDependencies(Settings{}, in.Settings); err != nil {
		return err
	}
	in.Worktree = in.Worktree || in.needsWorktree()
	c.task = &Task{
		Row: c.newRow(id.Task, c.Actor.WorkspaceID), CreatorID: c.Actor.ID, DocumentID: c.NewID(id.Document), Settings: in.Settings,
		Status: Upcoming, CreatedAt: c.Now, UpdatedAt: c.Now, NewInitialPretasks: &in.InitialPretasks,
	}
	c.insert(c.task)
	c.bindTask()
	if _, err := c.replaceSchedule(in.Schedule); err != nil {
		return err
	}
	prompts := append([]string{c.task.firstPrompt(in.Instructions)}, in.InitialPretasks...)
	if err := fault.First(checkPlaceholders(in.Parameters, prompts), c.checkChangedSettings(Settings{})); err != nil {
		return err
	}
	c.effects.Documents = append(c.effects.Documents, NewDocument{
		ID: c.task.DocumentID, TaskID: c.task.ID, WorkspaceID: c.task.WorkspaceID, AuthorID: c.Actor.ID,
		Instructions: Instructions{VersionID: c.NewID(id.DocumentVersion), Content: in.Instructions},
	})
	c.emitForTask(TaskCreated, Facts{})
	return nil
}

// checkChangedSettings refuses settings that the task has just been given, and that do not fit its bots or its schedule.
func (c *Change) checkChangedSettings(before Settings) error {
	return fault.First(c.task.requireDefaults(), c.checkOffered(before), c.checkReviewer(before))
}

// firstPrompt returns what a new session's agent gets, given the task's instructions.
func (t *Task) firstPrompt(instructions string) string {
	for _, prompt := range []string{instructions, t.Description} {
		if !text.Blank(prompt) {
			return prompt
		}
	}
	return t.Title
}

func (c *Change) taskInstructions() Instructions {
	if created := c.effects.Documents; len(created) > 0 {
		return created[0].Instructions
	}
	return read(c, TaskInstructions, c.task.ID)
}

func (c *Change) initialPretasks() []string {
	if c.task.NewInitialPretasks != nil {
		return *c.task.NewInitialPretasks
	}
	return read(c, InitialPretasks, c.task.ID)
}

func checkInitialPretasks(prompts []string) error {
	if len(prompts) > maxPretasks {
		return fault.Limit("initialPretasks", "may hold at most %d, as a queue does", maxPretasks)
	}
	for i, prompt := range prompts {
		if err := checkPrompt(fmt.Sprintf("initialPretasks[%d]", i), prompt); err != nil {
			return err
		}
	}
	return nil
}

// Edit is a change to a task.
type Edit struct {
	Settings
	// Rebind binds the task to the folder that its project is now. A new bot or project does too.
	Rebind bool
	// InitialPretasks, unless nil, replace the task's.
	InitialPretasks *[]string
	// With ReplaceSchedule, Schedule replaces the task's schedule, or removes it if nil.
	ReplaceSchedule bool
	Schedule        *schedule.Input
	// IfRevision, unless nil, must be the task's revision.
	IfRevision *string
}

// UpdateTask lets edit change the task. edit is given the present settings, and may be called more than once.
func (c *Change) UpdateTask(edit func(*Edit) error) error {
	t, wanted := c.task, Edit{Settings: c.task.Settings}
	err := t.Allow(ActionEdit)
	if err == nil {
		err = edit(&wanted)
	}
	if err == nil {
		err = record.CheckRevision(wanted.IfRevision, t.Revision())
	}
	if err == nil && wanted.InitialPretasks != nil {
		err = checkInitialPretasks(*wanted.InitialPretasks)
	}
	rescheduled := false
	if err == nil && wanted.ReplaceSchedule {
		rescheduled, err = c.replaceSchedule(wanted.Schedule)
	}
	if err == nil {
		err = c.keepHiddenGates(t.Settings, wanted.Settings)
	}
	if err == nil {
		err = c.settleLandingEdit(&wanted.Settings)
	}
	if err == nil {
		wanted.After, err = c.settleDependencies(t.Settings, wanted.Settings)
	}
	if err = fault.First(err, wanted.check()); err != nil {
		return err
	}
	if wanted.BotID != t.BotID || rescheduled && t.ScheduleEnabled {
		if _, err := c.activeBot(t.WorkspaceID, "botId", wanted.BotID); err != nil {
			return err
		}
	}
	if wanted.InitialPretasks != nil && !slices.Equal(c.initialPretasks(), *wanted.InitialPretasks) {
		t.NewInitialPretasks = wanted.InitialPretasks
	}
	if wanted.Rebind || wanted.BotID != t.BotID || wanted.Project != t.Project {
		t.BoundProject, t.Binding = c.findFolder(wanted.BotID, wanted.Project)
	}
	if !reflect.DeepEqual(wanted.Settings, t.Settings) || t.NewInitialPretasks != nil || rescheduled {
		before := t.Settings
		t.Settings = wanted.Settings
		c.recordEdit()
		if err := c.checkChangedSettings(before); err != nil {
			return err
		}
		c.applyDependencyEdit(before.After)
	}
	if err := c.cancelUnwantedLanding(); err != nil || c.unfinished() != nil {
		return err
	}
	return c.startWaitingDeliveries(false) // which an archived bot may have left
}

func (c *Change) recordEdit() {
	c.task.EditCount++
	c.task.UpdatedAt = c.Now
	c.emitForTask(TaskUpdated, Facts{})
}

// RecordDocumentEdit notes that the task's instructions now have another version or title.
func (c *Change) RecordDocumentEdit(version int) {
	c.task.UpdatedAt = c.Now
	c.emitForTask(DocumentUpdated, Facts{DocumentID: c.task.DocumentID, Version: version})
}

// DeleteTask removes the task with its sessions, instructions and files. It returns the sessions' ids.
func (c *Change) DeleteTask() (sessionIDs []id.ID, err error) {
	t := c.task
	if err := t.Allow(ActionDelete); err != nil {
		return nil, err
	}
	c.need(TaskBlobs.Key(t.ID), TaskSessions.Key(t.ID))
	for _, blobID := range read(c, TaskBlobs, t.ID) {
		c.setJob(DiscardBlobJob, blobID, c.Now)
	}
	for _, session := range read(c, TaskSessions, t.ID) {
		sessionIDs = append(sessionIDs, session.ID)
		c.stopChildren(new(*session))
		c.emitForSession(session, SessionDeleted, Facts{})
	}
	c.cancelJob(OccurrenceJob, t.ID)
	if t.Standing != standingUnknown {
		c.setJob(DependentsJob, t.ID, c.Now)
	}
	c.emitForTask(TaskDeleted, Facts{})
	c.remove(t)
	return sessionIDs, nil
}

// latest returns the task's latest execution, or nil.
func (c *Change) latest() *Execution {
	if c.task == nil {
		return nil
	}
	return c.Execution(c.task.CurrentExecutionID)
}

// unfinished returns the task's unfinished execution, in whichever session, or nil.
func (c *Change) unfinished() *Execution {
	if e := c.latest(); e != nil && !e.Finished() {
		return e
	}
	return nil
}
