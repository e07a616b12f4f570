package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
)

// Breakage is a check that a held prompt has left failing in a project's own folder.
type Breakage struct {
	TaskID, SessionID id.ID
	CheckName         string
	At                time.Time
}

// findBreakage returns why an execution that is about to start must not build on its folder, or nil. That is so if a check
// which fails now was broken there by another session's held prompt, and no person has asked for this work since.
func (c *Change) findBreakage(e *Execution, declared []*CheckReport) *Failure {
	if e.CheckStage != "" || e.Worktree || e.RunnerID == "" || !slices.ContainsFunc(declared, func(r *CheckReport) bool { return r.WasFailing }) {
		return nil
	}
	for _, b := range read(c, Breakages, RunnerProject{WorkspaceID: e.WorkspaceID, RunnerID: e.RunnerID, Project: e.Project}) {
		stillFails := slices.ContainsFunc(declared, func(r *CheckReport) bool { return r.Name == b.CheckName && r.WasFailing && r.Status == CheckPending })
		if b.SessionID != e.SessionID && stillFails && !c.askedForAt(e).After(b.At) {
			return &Failure{Code: "FOLDER_BROKEN", Message: fmt.Sprintf(
				"a prompt of %s broke the check %q in this folder and is held, so no agent was started on those files; fix or undo that prompt, and retry this one",
				b.TaskID, b.CheckName)}
		}
	}
	return nil
}

// askedForAt returns when a person asked for an execution's prompt, or zero if nobody did.
func (c *Change) askedForAt(e *Execution) time.Time {
	first := c.Execution(e.FirstAttemptID)
	switch p := get(c, Pretasks, e.PretaskID); {
	case p != nil && p.Failed, first.Trigger == TriggerManual, first.Trigger == TriggerRestart, first.Trigger == TriggerPrompt:
		return first.CreatedAt
	case p != nil && !p.FromTask && !p.FromForge:
		return p.CreatedAt
	case p != nil && p.FromTask:
		return c.Session(e.SessionID).CreatedAt
	}
	return time.Time{}
}
