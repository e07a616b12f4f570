package enginetest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
)

// commit does what store.Tx.Write does, in the same order.
func (w *World) commit(effects *engine.Effects) {
	for _, r := range effects.AllowRules {
		w.Rules = append(w.Rules, &engine.AppliedRule{ID: w.NewID(id.Rule), Effect: rule.Allow, Kind: r.Kind, Pattern: r.Pattern, Project: r.Project})
	}
	for _, d := range effects.Documents {
		w.documents[d.TaskID] = d.Instructions
	}
	for _, from := range effects.TruncateMessages {
		for _, m := range list[engine.Message](w, messagesOfSubtask, from.SubtaskID) {
			if m.Position >= from.Position {
				w.delete(m.ID)
			}
		}
	}
	writes := slices.Clone(effects.Writes)
	slices.SortStableFunc(writes, func(a, b engine.Write) int { return writeOrder(a) - writeOrder(b) })
	for _, write := range writes {
		w.write(write)
	}
	for _, k := range effects.Keys {
		w.keys[k.IdempotencyKey] = k.ResultID
	}
	for _, diffID := range effects.ReplacedDiffs {
		if len(w.entries[entry{index: usersOfDiff, of: diffID}]) == 0 && !slices.Contains(w.retiredDiffs, diffID) {
			w.retiredDiffs = append(w.retiredDiffs, diffID)
		}
	}
	for _, entry := range effects.Usage {
		w.addUsage(entry)
	}
	for _, call := range effects.Calls { // RecheckCalls needs nothing, because Post looks at the first call afresh each time
		w.addCall(call)
	}
	for _, job := range effects.CancelJobs {
		w.jobs.cancel(job)
	}
	for _, job := range effects.SetJobs {
		w.jobs.set(job)
	}
	if w.OnCommit != nil {
		w.OnCommit(effects)
	}
}

// writeOrder is the store's order of statements, after each of which the unique indexes must hold.
func writeOrder(w engine.Write) int {
	switch after := w.After.(type) {
	case nil:
		return 0
	case *engine.Execution:
		if after.Finished() {
			return 1
		}
	case *engine.Pretask:
		if after.Status == engine.PretaskRunning {
			return 3
		}
	}
	return 2
}

func (w *World) write(write engine.Write) {
	if write.After == nil {
		w.delete(write.Before.(record.Keyed).Key())
		return
	}
	copied := reflect.New(reflect.TypeOf(write.After).Elem())
	copied.Elem().Set(reflect.ValueOf(write.After).Elem())
	stored := copied.Interface().(record.Keyed)
	if exists := w.rows[stored.Key()] != nil; exists == (write.Before == nil) {
		panic(fmt.Sprintf("enginetest: %s is inserted twice, or updated after its deletion", stored.Key()))
	}
	r := w.rowFor(stored.Key())
	if p, ok := write.Before.(*engine.Pretask); ok && !p.IsCompleted() && stored.(*engine.Pretask).IsCompleted() {
		w.remove(r) // completed pretasks are listed in the order of their completion
		prompt := r.prompt
		r = w.rowFor(p.ID)
		r.prompt = prompt
	}
	r.takeColumns(stored)
	w.put(stored)
}

// takeColumns moves a record's large text into the row, and gives the record its position.
func (r *row) takeColumns(stored any) {
	switch s := stored.(type) {
	case *engine.Task:
		if s.Position = r.position; s.NewInitialPretasks != nil {
			r.initialPretasks, s.NewInitialPretasks = *s.NewInitialPretasks, nil
		}
	case *engine.Execution:
		if s.Position = r.position; s.NewPrompt != nil {
			r.prompt, s.NewPrompt = *s.NewPrompt, nil
		}
		if s.Finished() == (s.Status == engine.InProgress || s.Status == engine.Paused || s.Status == engine.PendingAction) {
			panic(fmt.Sprintf("enginetest: %s is %s, which its completed_at contradicts", s.ID, s.Status))
		}
	case *engine.Pretask:
		s.Position, r.prompt.Full, s.Content = r.position, cmp.Or(s.Content, r.prompt.Full), ""
	case *engine.Delivery:
		if s.Position = r.position; s.NewPayload != nil {
			r.prompt.Full, s.NewPayload = *s.NewPayload, nil
		}
	case *engine.Subtask:
		s.Position, r.prompt.Full, s.Prompt = r.position, cmp.Or(s.Prompt, r.prompt.Full), ""
	default:
		if listed := reflect.ValueOf(stored).Elem().FieldByName("Listed"); listed.IsValid() {
			listed.FieldByName("Position").SetInt(r.position)
		}
	}
}

// delete removes a record, and all that belongs to it.
func (w *World) delete(recordID id.ID) {
	r := w.rows[recordID]
	if r == nil {
		return
	}
	w.remove(r)
	delete(w.documents, recordID)
	delete(w.calls, recordID)
	for _, index := range cascades {
		for _, child := range slices.Clone(w.entries[entry{index: index, of: recordID}]) {
			w.delete(child.id)
		}
	}
}
