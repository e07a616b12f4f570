package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/schedule"
)

const (
	defaultTimeoutSeconds = 24 * 60 * 60
	maxTimeoutSeconds     = 366 * defaultTimeoutSeconds
)

// Task is what to do, and by which bot.
type Task struct {
	db.Row
	keyset.Listed
	CreatorID  id.ID
	DocumentID id.ID
	Settings
	Timetable
	// BoundProject is the project of its Binding, also if its Settings name none.
	BoundProject string `bun:",nullzero"`
	Binding

	CurrentExecutionID id.ID `bun:",nullzero"`
	ExecutionCount     int
	Status             Status
	OpenQuestions      int
	CreatedAt          time.Time
	UpdatedAt          time.Time
}

// taskState are the columns that change without an edit.
var taskState = []string{
	"current_execution_id", "execution_count", "status", "open_questions", "updated_at",
	"schedule_enabled", "schedule_stopped", "next_run_at", "queued_run_at", "last_slot",
	"bound_project", "folder_key", "folder_runner_id", "folder_repository",
}

// Settings are what a person edits. An empty description or project is none, and so is a budget of 0.
type Settings struct {
	BotID          id.ID
	Title          string
	Description    string `bun:",nullzero"`
	Project        string `bun:",nullzero"`
	Worktree       bool
	TimeoutSeconds int
	MaxAttempts    int
	TokenBudget    int64 `bun:",nullzero"`
}

func (s Settings) check() error {
	err := fault.First(
		text.CheckName("title", s.Title),
		text.CheckBody("description", s.Description),
		fault.Range("timeoutSeconds", s.TimeoutSeconds, 1, maxTimeoutSeconds),
		fault.Range("maxAttempts", s.MaxAttempts, 1, maxMaxAttempts))
	if err == nil && s.Project != "" {
		return account.CheckProject("project", s.Project)
	}
	return err
}

// SetBudget sets the token budget, or with nil takes it away.
func (s *Settings) SetBudget(tokens *int64) error {
	if s.TokenBudget = 0; tokens == nil {
		return nil
	}
	s.TokenBudget = *tokens
	return fault.Range("tokenBudget", *tokens, 1, maxTokens)
}

func (s Settings) searchText() string { return text.Fold(s.Title + "\n" + s.Description) }

// NewTask describes a task to create.
type NewTask struct {
	Settings
	Instructions    string
	InitialPretasks []string
	Schedule        *schedule.Input
	TokenBudget     *int64
	Start           bool
	IdempotencyKey  string
}

// Create adds a task, and starts it if asked to.
func (s *Service) Create(ctx context.Context, in NewTask) (*Task, error) {
	c, err := s.act(ctx, func(c *change) error {
		keys := c.keys("create")
		if err := keys.lock(ctx, in.IdempotencyKey); err != nil {
			return err
		}
		taskID, err := keys.once(ctx, in.IdempotencyKey, func() (id.ID, error) {
			if err := c.createTask(ctx, in); err != nil {
				return "", err
			}
			if in.Start {
				return c.task.ID, c.start(ctx, &Execution{Trigger: Manual})
			}
			return c.task.ID, nil
		})
		if err != nil || c.task != nil {
			return err
		}
		if err = c.lockTask(ctx, "id", taskID); fault.Is(err, fault.CodeNotFound) {
			err = fault.New(fault.CodeConflict, "idempotencyKey", "made a task that has since been deleted; use a new key to create another")
		}
		return err
	})
	return c.task, err
}

func (c *change) createTask(ctx context.Context, in NewTask) (err error) {
	if err := fault.First(in.check(), text.CheckBody("instructions", in.Instructions), prompts(in.InitialPretasks).check(), in.SetBudget(in.TokenBudget)); err != nil {
		return err
	}
	if _, err := account.KeepBot(ctx, c.Tx, c.caller.WorkspaceID, "botId", in.BotID); err != nil {
		return err
	}
	t := &Task{
		Row: db.NewRow(id.Task, c.caller.WorkspaceID), CreatorID: c.caller.ActorID, Settings: in.Settings,
		Status: Upcoming, CreatedAt: c.Now, UpdatedAt: c.Now,
	}
	c.task = t
	if err := c.bindTask(ctx); err != nil {
		return err
	}
	if _, err := c.replaceSchedule(in.Schedule); err != nil {
		return err
	}
	if t.DocumentID, err = document.Create(ctx, c.Tx, c.caller, t.ID, in.Instructions); err != nil {
		return err
	}
	if _, err := c.NewInsert().Model(t).Value("search_text", "?", t.searchText()).
		Value("initial_pretasks", "?", prompts(in.InitialPretasks)).Returning("NULL").Exec(db.Later(ctx)); err != nil {
		return err
	}
	c.storedTask = *t
	c.emitForTask(TaskCreated, Facts{})
	return nil
}

// Delete removes a task with its sessions, document and files. Its spend stays in the usage report.
func (s *Service) Delete(ctx context.Context, taskID id.ID) error {
	_, err := s.control(ctx, taskID, ActionDelete, func(c *change) error {
		for _, prepare := range []func(context.Context) error{c.keepUsage, c.discardFiles, c.discardSessions} {
			if err := prepare(ctx); err != nil {
				return err
			}
		}
		c.cancelJob(slotJob, taskID)
		c.emitForTask(TaskDeleted, Facts{})
		if _, err := c.NewDelete().Model(c.task).WherePK().Exec(ctx); err != nil {
			return err
		}
		return document.Delete(ctx, c.Tx, c.task.DocumentID)
	})
	return err
}
