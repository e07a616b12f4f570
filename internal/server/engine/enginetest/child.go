package enginetest

import (
	"cmp"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Children returns the child tasks and the reviews of a session, oldest first.
func (w *World) Children(sessionID id.ID) []*engine.Task {
	return list[engine.Task](w, tasksOfParent, sessionID)
}

func (w *World) sharedSpend(sessionID id.ID) (shared engine.SharedSpend) {
	var sessions []*engine.Session
	if top := w.Session(sessionID); top != nil {
		sessions = append(sessions, top)
	}
	for _, t := range list[engine.Task](w, tasksOfBudget, sessionID) {
		sessions = append(sessions, w.Sessions(t.ID)...)
	}
	for _, s := range sessions {
		shared.Spend, shared.BudgetFrom, shared.CostFrom = add(shared.Spend, w.sessionSpend(s.ID)), max(shared.BudgetFrom, s.BudgetFrom), max(shared.CostFrom, s.CostFrom)
	}
	return shared
}

func (w *World) reply(taskID id.ID) (reply string) {
	for _, s := range w.Sessions(taskID) {
		for _, e := range list[engine.Execution](w, executionsOfSession, s.ID) {
			if e.CheckedID == "" && e.Landing == nil && e.RevertsID == "" {
				reply = cmp.Or(e.Summary, reply)
			}
		}
	}
	return reply
}

func (w *World) askedPrompts(sessionID id.ID) (prompts []string) {
	servers := []engine.Trigger{engine.TriggerFix, engine.TriggerCheck, engine.TriggerChildren, engine.TriggerReviewComments}
	for _, subtask := range w.Subtasks(sessionID) {
		if e := w.Execution(subtask.FirstAttemptID); e != nil && !slices.Contains(servers, e.Trigger) {
			prompts = append(prompts, w.Text(subtask.ID))
		}
	}
	return prompts
}

func (w *World) breakages(folder engine.RunnerProject) (found []*engine.Breakage) {
	for _, s := range list[engine.Session](w, heldByChecksOnRunner, folder.RunnerID) {
		for _, p := range w.Queue(s.ID) {
			if s.Project != folder.Project || s.Worktree || !p.Failed || p.Status != engine.PretaskPending {
				continue
			}
			for _, k := range w.Checks(p.ExecutionID) {
				if k.Status == engine.CheckFailed && !k.WasFailing {
					found = append(found, &engine.Breakage{TaskID: s.TaskID, SessionID: s.ID, CheckName: k.Name, At: *w.Execution(p.ExecutionID).CompletedAt})
				}
			}
		}
	}
	return found
}
