package engine

import (
	"cmp"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/access"
)

var errOutsideScope = fault.Forbidden("this involves work outside the bots or projects that this token is limited to; " +
	"name one of those, or use another token")

// WorkProject returns the project that the task's next session runs in, or "" if that is not known yet.
func (t *Task) WorkProject() string { return cmp.Or(t.Project, t.BoundProject) }

// IsIn reports whether a token's scope covers the task.
func (t *Task) IsIn(scope access.Scope) bool { return scope.Covers(t.BotID, t.WorkProject()) }

// isKnown reports whether a task that an input names exists, as far as the actor may know.
func (c *Change) isKnown(t *Task) bool {
	return t != nil && t.WorkspaceID == c.Actor.WorkspaceID && t.IsIn(c.Actor.Scope)
}

// keepHiddenGates refuses an edit that takes away a reviewer or a dependency which its actor cannot see.
func (c *Change) keepHiddenGates(before, after Settings) error {
	scope := c.Actor.Scope
	if !scope.IsLimited() {
		return nil
	}
	if before.ReviewerID != "" && after.ReviewerID != before.ReviewerID && !scope.CoversBot(before.ReviewerID) {
		return fault.Forbidden("this task's reviewer is outside the bots that this token is limited to; use another token to change it")
	}
	for _, taskID := range before.After {
		if other := read(c, Tasks, taskID); other != nil && !c.isKnown(other) && !slices.Contains(after.After, taskID) {
			return fault.Forbidden("this task waits for %s, which is outside what this token is limited to; use another token to change that", taskID)
		}
	}
	return nil
}

// checkScope refuses a change that has used, created or deleted any work outside its actor's scope. It looks at the
// whole change afterwards, so no rule can forget to.
func (c *Change) checkScope() error {
	scope := c.Actor.Scope
	if !scope.IsLimited() {
		return nil
	}
	for _, row := range c.rows {
		if !isCovered(scope, row.Before) || !isCovered(scope, row.After) {
			return errOutsideScope
		}
	}
	if slices.ContainsFunc(c.effects.Events, func(e Event) bool { return !scope.Covers(e.BotID, e.Project) }) {
		return errOutsideScope
	}
	return nil
}

func isCovered(scope access.Scope, stored any) bool {
	switch r := stored.(type) {
	case *Task:
		return r.IsIn(scope)
	case *Session:
		return scope.Covers(r.BotID, r.Project)
	case *Execution:
		return scope.Covers(r.BotID, r.Project)
	}
	return true // Everything else belongs to one of those.
}
