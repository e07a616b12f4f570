package engine

import (
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/gitref"
	"github.com/errand/errand/internal/base/id"
)

// A base is what a session starts from and lands on: a branch, a remote's branch, or another task's branch.

func isTaskID(base string) bool { return id.ID(base).Kind() == id.Task }

// checkBranchBase refuses a base that is neither empty nor a possible name of a branch.
func checkBranchBase(base string) error {
	switch {
	case isTaskID(base):
		return fault.Invalid("base", "must be a branch here; only a task's own base can be another task")
	case base != "" && !gitref.IsBranchName(base):
		return fault.Invalid("base", "%.100q is not a valid name for a branch; give one such as main or origin/main", base)
	}
	return nil
}

func (c *Change) checkTaskBase(base string) error {
	if !isTaskID(base) {
		return checkBranchBase(base)
	}
	switch other := read(c, Tasks, id.ID(base)); {
	case !c.isKnown(other):
		return fault.NotFound("base", id.Task, id.ID(base))
	case c.task != nil && other.ID == c.task.ID:
		return fault.Invalid("base", "is this task itself; name another task, or a branch")
	case !other.Worktree:
		return fault.Invalid("base", "is a task without a worktree, which has no branch of its own; name a branch instead")
	}
	return nil
}

// needsWorktree includes work that lands with its children's, since only a branch has both.
func (s *Settings) needsWorktree() bool {
	return s.Base != "" || s.Land == LandByMerge || s.Land != "" && s.MaxChildren > 0
}

// settleLandingEdit checks an edit's base, and changes the settings that follow from the edited ones.
func (c *Change) settleLandingEdit(wanted *Settings) error {
	before := c.task.Settings
	if wanted.Land != LandByMerge && before.Squash {
		wanted.Squash = false
	}
	if wanted.needsWorktree() && !wanted.Worktree {
		if before.Worktree {
			return fault.Invalid("worktree", "is needed for a base, for landing by a merge, and for landing the work of child tasks; clear those too")
		}
		wanted.Worktree = true
	}
	if wanted.Base == before.Base {
		return nil
	}
	if e := c.latest(); e != nil && (e.Finished() || !e.Claimed()) {
		if s := c.Session(e.SessionID); s.Worktree && s.Branch == "" { // It has not started from the old base, which may not exist.
			s.Base, s.BaseSessionID = wanted.Base, ""
		}
	}
	return c.checkTaskBase(wanted.Base)
}

// findBaseSession gives a session whose base is a task that task's latest session, once there is one.
func (c *Change) findBaseSession(s *Session) {
	if s.BaseSessionID != "" || !isTaskID(s.Base) {
		return
	}
	if other := read(c, Tasks, id.ID(s.Base)); other != nil {
		if latest := read(c, Executions, other.CurrentExecutionID); latest != nil {
			s.BaseSessionID = latest.SessionID
		}
	}
}

// keepBaseOfUnattendedTask gives a scheduled or triggered task that has no base the one that its run found, so that later runs do not depend on what is checked out.
func (c *Change) keepBaseOfUnattendedTask(s *Session, found string) {
	if t := c.task; t.Base == "" && s.Base == "" && s.Worktree && t.Worktree && (t.ScheduleEnabled || t.TriggerID != "") && found != "" && checkBranchBase(found) == nil {
		t.Base = found
		c.recordEdit()
	}
}
