package engine

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

const maxDependencies = 100

// Dependent is a task with those that it waits for.
type Dependent struct {
	ID    id.ID
	After []id.ID `bun:"after_ids"`
}

// settleDependencies returns the tasks that a task is to wait for, given its settings before and after an edit.
// They are sorted, so that changes which set jobs for them do so in one order. A base that is a task is always among them.
func (c *Change) settleDependencies(before, wanted Settings) ([]id.ID, error) {
	after := slices.Clone(wanted.After)
	if wanted.Base != before.Base && slices.Equal(wanted.After, before.After) {
		after = slices.DeleteFunc(after, func(taskID id.ID) bool { return string(taskID) == before.Base })
	}
	isChild := c.task != nil && c.task.ParentID != ""
	if isTaskID(wanted.Base) && (!isChild || wanted.Base != string(c.task.ParentID)) {
		after = append(after, id.ID(wanted.Base))
	}
	slices.Sort(after)
	switch after = slices.Compact(after); {
	case len(after) == 0:
		return nil, nil
	case len(after) > maxDependencies:
		return nil, fault.Limit("after", "may name at most %d tasks; let a task in between wait for some of them", maxDependencies)
	}
	// One that it waited for already may have been deleted since.
	added := addedTasks(before.After, after)
	if isChild && len(added) > 0 {
		return nil, fault.Invalid("after", "cannot be added to for a child task, since its parent waits for it; let another task wait for the parent")
	}
	if i := slices.IndexFunc(added, func(taskID id.ID) bool { return taskID.Kind() != id.Task }); i >= 0 {
		return nil, fault.Invalid("after", "%.100q is not a task's id; give one such as the list of tasks shows", added[i])
	}
	needEach(c, Tasks, added)
	for _, taskID := range added {
		if !c.isKnown(read(c, Tasks, taskID)) {
			return nil, fault.NotFound("after", id.Task, taskID)
		}
	}
	return after, c.refuseCycle(added)
}

// addedTasks returns the tasks that one list has and an earlier one lacks.
func addedTasks(before, after []id.ID) []id.ID {
	return slices.DeleteFunc(slices.Clone(after), func(taskID id.ID) bool { return slices.Contains(before, taskID) })
}

// refuseCycle refuses to let the task wait for any task that waits for it. Nothing can wait for a task that is being created.
func (c *Change) refuseCycle(added []id.ID) error {
	if c.task == nil || len(added) == 0 {
		return nil
	}
	edges := map[id.ID][]id.ID{}
	for _, d := range read(c, Upstream, NewTaskSet(c.task.WorkspaceID, added)) {
		edges[d.ID] = d.After
	}
	edges[c.task.ID] = added
	// The search is breadth-first, so the path in the error is a shortest one.
	reachedFrom := map[id.ID]id.ID{}
	for open := []id.ID{c.task.ID}; len(open) > 0 && reachedFrom[c.task.ID] == ""; open = open[1:] {
		for _, next := range edges[open[0]] {
			if reachedFrom[next] == "" {
				reachedFrom[next], open = open[0], append(open, next)
			}
		}
	}
	if reachedFrom[c.task.ID] == "" {
		return nil
	}
	path := []string{string(c.task.ID)}
	for at := reachedFrom[c.task.ID]; at != c.task.ID; at = reachedFrom[at] {
		path = append(path, string(at))
	}
	path = append(path, string(c.task.ID))
	slices.Reverse(path)
	return fault.Invalid("after", "would make a cycle, in which no task could start: %s", strings.Join(path, " waits for "))
}

// TaskSet is some tasks of a workspace, in a form that can be a part's key.
type TaskSet struct {
	WorkspaceID id.ID
	// IDs are separated by spaces.
	IDs string
}

// NewTaskSet returns the set of the given tasks.
func NewTaskSet(workspaceID id.ID, taskIDs []id.ID) TaskSet {
	names := make([]string, len(taskIDs))
	for i, taskID := range taskIDs {
		names[i] = string(taskID)
	}
	return TaskSet{WorkspaceID: workspaceID, IDs: strings.Join(names, " ")}
}
