package store

import (
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/query"
)

// writeOrder ranks a write so that foreign keys and unique indexes hold after every statement. Writes of equal rank keep their order.
func writeOrder(w engine.Write) int {
	switch after := w.After.(type) {
	case nil:
		return 0 // a new subtask may take the index of a deleted one
	case *engine.Task:
		return 1
	case *engine.Session:
		return 2
	case *engine.Execution:
		if after.Finished() {
			return 3 // a task has at most one unfinished execution
		}
		return 4
	case *engine.Subtask:
		return 5
	case *engine.Pretask:
		if after.Status == engine.PretaskRunning {
			return 7 // a session has at most one running pretask
		}
	}
	return 6
}

func statementsFor(w engine.Write) []db.Statement {
	switch {
	case w.Before == nil:
		return []db.Statement{db.Insert(w.After, extraColumns(w)...)}
	case w.After == nil:
		return deletion(w.Before)
	}
	if update, changed := db.Update(w.Before, w.After, extraColumns(w)...); changed {
		return []db.Statement{update}
	}
	return nil
}

// extraColumns returns the columns to write that the record's struct has no field for: large text, and the text that searches look in.
func extraColumns(w engine.Write) (columns []db.Column) {
	add := func(name string, value any) { columns = append(columns, db.Column{Name: name, Value: value}) }
	switch after := w.After.(type) {
	case *engine.Task:
		if before, _ := w.Before.(*engine.Task); before == nil || before.Title != after.Title || before.Description != after.Description {
			add("search_text", text.Fold(after.Title+"\n"+after.Description))
		}
		if after.NewInitialPretasks != nil {
			add("initial_pretasks", db.JSON(*after.NewInitialPretasks))
		}
	case *engine.Session:
		if before, _ := w.Before.(*engine.Session); before == nil || before.Title != after.Title {
			add("search_text", text.Fold(after.Title))
		}
	case *engine.Execution:
		if after.NewPrompt != nil {
			add("prompt", after.NewPrompt.Full)
			add("own_prompt", after.NewPrompt.Own)
		}
	case *engine.Delivery:
		if after.NewPayload != nil {
			add("payload", *after.NewPayload)
		}
	case *engine.Subtask:
		if before, _ := w.Before.(*engine.Subtask); before == nil || before.Prompt != after.Prompt {
			add("search_text", text.Fold(after.Prompt))
		}
	case *engine.Pretask:
		if before, _ := w.Before.(*engine.Pretask); before != nil && !before.IsCompleted() && after.IsCompleted() {
			add("position", db.Default{}) // completed pretasks are listed in the order of their completion
		}
	}
	return columns
}

// deletion deletes a record, and what belongs to it that no foreign key's cascade reaches.
func deletion(deleted any) []db.Statement {
	switch r := deleted.(type) {
	case *engine.Task:
		return []db.Statement{query.KeepUsage(r.ID), db.Delete(r), db.SQL("DELETE FROM documents WHERE id = $1", r.DocumentID)}
	case *engine.Subtask:
		return []db.Statement{db.SQL("DELETE FROM messages WHERE subtask_id = $1", r.ID), db.Delete(r)}
	}
	return []db.Statement{db.Delete(deleted)}
}

// searchIndexing returns the statements that let searches find new instructions, replies and errors. They follow the writes.
func searchIndexing(effects *engine.Effects) (statements []db.Statement) {
	for _, d := range effects.Documents {
		if d.Content != "" {
			statements = append(statements, query.IndexInstructions(d.TaskID, d.Content))
		}
	}
	for _, w := range effects.Writes {
		before, _ := w.Before.(*engine.Execution)
		e, _ := w.After.(*engine.Execution)
		if e == nil || !e.Finished() || before != nil && before.Finished() {
			continue
		}
		outcome := e.Summary
		if e.Error != nil {
			outcome += "\n" + e.Error.Message
		}
		if outcome != "" {
			statements = append(statements, query.IndexOutcome(e.TaskID, outcome))
		}
	}
	return statements
}
