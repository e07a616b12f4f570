package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

// An agent creates child tasks during a prompt. They start once that prompt is over, so they begin from its committed work and
// never compete with their parent for a slot or a folder. The parent's next execution waits for them, and its prompt has their results.

const (
	maxMaxChildren = 50
	// maxDepth is how many generations of child tasks there can be below a person's task.
	maxDepth = 3
)

// Lineage is where a child task or a review comes from. It is zero for a person's task.
type Lineage struct {
	ParentID        id.ID `bun:",nullzero"`
	ParentSessionID id.ID `bun:",nullzero"`
	// BudgetSessionID is the session of the person's task at the top, whose budgets it spends from.
	BudgetSessionID id.ID `bun:",nullzero"`
	Depth           int
	// IsReview is whether it gives a second opinion on its parent's work.
	IsReview bool
}

// ChildState is what a session knows of its children.
type ChildState struct {
	// ChildCount is how much of its task's MaxChildren it has used: one for each child, and what it let those create.
	ChildCount int
	// NewChildren have not been allowed to start yet.
	NewChildren []NewChildRef `bun:",nullzero"`
	// DiffLacksChildren is set from when children have changed its files until its next snapshot.
	DiffLacksChildren bool
}

// NewChildRef is a child that has not been allowed to start. It is stored, so a JSON name never changes.
type NewChildRef struct {
	TaskID id.ID `json:"taskId"`
	// ExecutionID created it, and Digest stands for its title and its prompts.
	ExecutionID id.ID  `json:"executionId"`
	Digest      string `json:"digest"`
}

// NewChild describes a child task. All its other settings are its parent's.
type NewChild struct {
	ExecutionID         id.ID
	Title, Instructions string
	InitialPretasks     []string
	// After are other children of the same session.
	After          []id.ID
	Model          string
	MaxChildren    int
	IdempotencyKey string
}

// MayCreateChildren reports whether the task's agent may create child tasks at all.
func (t *Task) MayCreateChildren() bool { return t.MaxChildren > 0 && t.Depth < maxDepth }

// CreateChild adds a child task for an execution's agent, and returns its id.
func (c *Change) CreateChild(e *Execution, in NewChild) (id.ID, error) {
	s := c.Session(e.SessionID)
	return c.once(c.sessionKey(s, "child", in.IdempotencyKey), func() (id.ID, error) {
		if err := fault.First(e.RequireUnfinished(), checkPrompt("instructions", in.Instructions)); err != nil {
			return "", err
		}
		// An agent that gets its prompt again, after a crash or a failure, asks for the same children again.
		digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", in.Title, in.Instructions, in.InitialPretasks)))
		if i := slices.IndexFunc(s.NewChildren, func(n NewChildRef) bool { return n.Digest == digest && n.ExecutionID != e.ID }); i >= 0 {
			s.NewChildren[i].ExecutionID = e.ID
			return s.NewChildren[i].TaskID, nil
		}
		if err := c.checkChild(s, e, in); err != nil {
			return "", err
		}
		child, err := c.createChild(s, in)
		if err != nil {
			return "", err
		}
		s.ChildCount += 1 + in.MaxChildren
		s.NewChildren = append(s.NewChildren, NewChildRef{TaskID: child.ID, ExecutionID: e.ID, Digest: digest})
		c.emitForSession(s, SessionUpdated, Facts{})
		return child.ID, nil
	})
}

func (c *Change) checkChild(s *Session, e *Execution, in NewChild) error {
	t := c.task
	switch left := t.MaxChildren - s.ChildCount; {
	case !t.MayCreateChildren():
		return fault.Forbidden("this task may not create child tasks, so do the work yourself; a person allows them in the task's settings")
	case !e.kind().hasAgent || !e.kind().isPrompt:
		return fault.Conflict("child tasks cannot be created while the work is being landed; do this yourself")
	case left <= 0:
		return fault.Limit("", "this session has used its limit of %s; do the rest yourself", english.Plural(t.MaxChildren, "child task", ""))
	case in.MaxChildren > 0 && t.Depth+1 >= maxDepth:
		return fault.Limit("maxChildren", "must be 0, since child tasks go at most %d levels deep", maxDepth)
	case in.MaxChildren >= left:
		return fault.Limit("maxChildren", "may be at most %d, since a child's children count against its parent's limit", left-1)
	case len(in.After) > maxMaxChildren:
		return fault.Limit("after", "may name at most %d tasks", maxMaxChildren)
	}
	needEach(c, Tasks, in.After)
	for _, taskID := range in.After {
		if sibling := read(c, Tasks, taskID); sibling == nil || sibling.ParentSessionID != s.ID || sibling.IsReview {
			return fault.Invalid("after", "%.100q is not one of this session's child tasks; name only those", taskID)
		}
	}
	return nil
}

// createChild gives the child its parent's bot, folder, checks, variables and limits. In a worktree, it starts from its parent's branch and merges into that.
func (c *Change) createChild(s *Session, in NewChild) (*Task, error) {
	settings := c.task.Settings
	settings.BotID, settings.Project, settings.Worktree = s.BotID, s.Project, s.Worktree
	settings.Title, settings.Description, settings.Parameters, settings.Condition = in.Title, "", nil, ""
	settings.Model, settings.MaxChildren, settings.After = cmp.Or(in.Model, s.Model), in.MaxChildren, in.After
	settings.Base, settings.Land, settings.Squash, settings.ReviewerID = "", "", false, ""
	nested, err := c.createRelative(s, NewTask{Settings: settings, Instructions: in.Instructions, InitialPretasks: in.InitialPretasks})
	if err != nil {
		return nil, err
	}
	child := nested.task
	if child.BoundProject, child.Binding = s.Project, s.Binding; s.Worktree && s.RunnerID != "" {
		child.Base, child.Land = string(c.task.ID), LandByMerge
	}
	e := &Execution{Trigger: TriggerManual}
	if err := nested.startSession(e, nil); err != nil {
		return nil, err
	}
	own := nested.Session(e.SessionID)
	if own.RunnerID, e.RunnerID = s.RunnerID, s.RunnerID; child.Base != "" {
		own.BaseSessionID = s.ID
	}
	e.await([]id.ID{c.task.ID})
	return child, nil
}

// createRelative creates a task that works for a session of the locked one, under its budgets. It returns the change that has the new task.
func (c *Change) createRelative(s *Session, in NewTask) (*Change, error) {
	t, nested := c.task, c.nest()
	if t.TokenBudget != 0 {
		in.TokenBudget = &t.TokenBudget
	}
	if t.MaxCostUSD != 0 {
		in.MaxCostUSD = &t.MaxCostUSD
	}
	if t.UnansweredSeconds != 0 {
		in.UnansweredSeconds = &t.UnansweredSeconds
	}
	if err := nested.createTask(in); err != nil {
		return nil, err
	}
	nested.task.CreatorID, nested.task.Standing = t.CreatorID, standingPending
	nested.effects.Documents[0].AuthorID = s.BotID
	nested.task.Lineage = Lineage{ParentID: t.ID, ParentSessionID: s.ID, BudgetSessionID: cmp.Or(t.BudgetSessionID, s.ID), Depth: t.Depth + 1}
	return nested, nil
}

// standingOfParent is done, for a child, while its parent waits for it and has let it start.
func (c *Change) standingOfParent(parent *Task) Standing {
	waiting, s := read(c, Executions, parent.CurrentExecutionID), read(c, Sessions, c.task.ParentSessionID)
	if waiting == nil || s == nil || !slices.Contains(waiting.awaitedIDs(), c.task.ID) || slices.Contains(s.newChildIDs(), c.task.ID) {
		return standingPending
	}
	return standingDone
}

// isAwaitedByParent reports whether a child's work can still reach its parent's agent, checks and reviewer.
func (c *Change) isAwaitedByParent() bool {
	parent := read(c, Tasks, c.task.ParentID)
	return parent != nil && c.standingOfParent(parent) == standingDone
}

func (s *Session) newChildIDs() (taskIDs []id.ID) {
	for _, child := range s.NewChildren {
		taskIDs = append(taskIDs, child.TaskID)
	}
	return taskIDs
}

// stopChildren stops the tasks that work for a session: those that have not started, and any others.
func (c *Change) stopChildren(s *Session, others ...id.ID) {
	for _, taskID := range slices.Concat(s.newChildIDs(), others) {
		c.setJob(StopChildJob, taskID, c.Now)
	}
	s.NewChildren = nil
}

// StopForParent ends the work of a child task or a review that its parent no longer wants.
func (c *Change) StopForParent() error {
	if e := c.unfinished(); e != nil {
		return c.finish(e, Stopped, nil)
	}
	c.stopChildren(c.Session(c.latest().SessionID))
	return nil
}
