package enginetest

import (
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

func (w *World) upstream(from engine.TaskSet) (found []*engine.Dependent) {
	seen := map[id.ID]bool{}
	var visit func(id.ID)
	visit = func(taskID id.ID) {
		if t := w.Task(taskID); t != nil && !seen[taskID] {
			seen[taskID], found = true, append(found, &engine.Dependent{ID: taskID, After: t.After})
			for _, next := range t.After {
				visit(next)
			}
		}
	}
	for taskID := range strings.FieldsSeq(from.IDs) {
		visit(id.ID(taskID))
	}
	return found
}

func (w *World) wakeDependents(taskID id.ID) error {
	if err := w.ifTaskExists(taskID, (*engine.Change).KeepStanding); err != nil {
		return err
	}
	for _, e := range list[engine.Execution](w, awaitingTask, taskID) {
		w.jobs.set(engine.Job{Kind: engine.DispatchJob, Subject: e.ID, DueAt: w.Now})
	}
	return nil
}
