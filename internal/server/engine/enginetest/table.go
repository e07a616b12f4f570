package enginetest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/record"
)

// table holds the records of every type, with indexes so that no lookup scans.
type table struct {
	rows         map[id.ID]*row
	entries      map[entry][]*row // each in the order of positions
	lastPosition int64
}

// row is a record, and the columns that its struct leaves out.
type row struct {
	id       id.ID
	position int64
	record   any
	entries  []entry
	// prompt is an execution's prompt. A pretask's content, a subtask's prompt and a delivery's payload are in its Full.
	prompt          engine.Prompt
	initialPretasks []string
}

func byPosition(a, b *row) int { return cmp.Compare(a.position, b.position) }

type index struct {
	// uniqueAs names the database's unique index, if this is one.
	uniqueAs string
}

// entry is a key in an index.
type entry struct {
	index  *index
	of     id.ID
	number int64
	text   string
}

var (
	botsOfWorkspace      = &index{}
	scheduledOfBot       = &index{}
	tasksOfParent        = &index{}
	tasksOfBudget        = &index{}
	heldByChecksOnRunner = &index{}
	sessionsOfTask       = &index{}
	sessionsByExternalID = &index{}
	executionsOfSession  = &index{}
	unfinishedOfBot      = &index{}
	awaitingTask         = &index{}
	pretasksOfSession    = &index{}
	queueOfSession       = &index{}
	subtasksOfSession    = &index{}
	commentsOfSession    = &index{}
	checkpointsOfSubtask = &index{}
	stepsOfExecution     = &index{}
	checksOfExecution    = &index{}
	questionsOfExecution = &index{}
	messagesOfSession    = &index{}
	messagesOfSubtask    = &index{}
	unreadOfExecution    = &index{}
	returnedToExecution  = &index{}
	deliveriesOfTask     = &index{}
	deliveriesOfSession  = &index{}
	filesOfTask          = &index{}
	attachmentsOf        = &index{}
	runnersOfBot         = &index{}
	usersOfDiff          = &index{}

	sessionsByImportedID = &index{"sessions_imported"}
	sessionsBySource     = &index{"sessions_external"}
	executionsByVersion  = &index{"executions (task_id, version)"}
	unfinishedOfTask     = &index{"executions_one_unfinished"}
	executionsBySchedule = &index{"executions_one_per_slot"}
	retryOfExecution     = &index{"executions_one_retry"}
	stepsByOrder         = &index{"steps (execution_id, order_index)"}
	checksByName         = &index{"checks (execution_id, name)"}
	pretaskOfMessage     = &index{"pretasks_message"}
	runningOfSession     = &index{"pretasks_one_running"}
	subtasksByIndex      = &index{"subtasks (session_id, index)"}

	// cascades list the records that are deleted together with the one that they belong to.
	cascades = []*index{
		sessionsOfTask, filesOfTask, deliveriesOfTask, executionsOfSession, pretasksOfSession, subtasksOfSession, messagesOfSession, commentsOfSession,
		stepsOfExecution, checksOfExecution, questionsOfExecution, checkpointsOfSubtask, messagesOfSubtask,
	}
)

// entriesOf returns a record's keys in all indexes.
func entriesOf(stored any) []entry {
	entries := make([]entry, 0, 5)
	add := func(applies bool, e entry) {
		if applies && (e.of != "" || e.text != "") {
			entries = append(entries, e)
		}
	}
	under := func(index *index, of id.ID) { add(true, entry{index: index, of: of}) }
	switch r := stored.(type) {
	case *engine.DailyCap:
	case *engine.Bot:
		under(botsOfWorkspace, r.WorkspaceID)
	case *engine.Task:
		add(r.ScheduleEnabled, entry{index: scheduledOfBot, of: r.BotID})
		under(tasksOfParent, r.ParentSessionID)
		under(tasksOfBudget, r.BudgetSessionID)
	case *engine.Runner:
		under(runnersOfBot, r.BotID)
	case *engine.Session:
		under(sessionsOfTask, r.TaskID)
		add(r.HoldReason == engine.HeldByChecks, entry{index: heldByChecksOnRunner, of: r.RunnerID})
		add(true, entry{index: sessionsByExternalID, text: r.ExternalID})
		add(true, entry{index: sessionsByImportedID, text: r.ImportedID})
		add(r.ExternalID != "", entry{index: sessionsBySource, of: id.ID(r.Source), text: r.ExternalID})
	case *engine.Execution:
		under(executionsOfSession, r.SessionID)
		under(retryOfExecution, r.RetryOfID)
		add(true, entry{index: executionsByVersion, of: r.TaskID, number: int64(r.Version)})
		add(!r.Finished(), entry{index: unfinishedOfTask, of: r.TaskID})
		add(!r.Finished(), entry{index: unfinishedOfBot, of: r.BotID})
		for _, a := range r.Awaited {
			under(awaitingTask, a.TaskID)
		}
		if r.ScheduledFor != nil {
			add(true, entry{index: executionsBySchedule, of: r.TaskID, number: r.ScheduledFor.UnixMicro()})
		}
	case *engine.Pretask:
		under(pretasksOfSession, r.SessionID)
		under(pretaskOfMessage, r.MessageID)
		add(!r.IsCompleted(), entry{index: queueOfSession, of: r.SessionID})
		add(r.Status == engine.PretaskRunning, entry{index: runningOfSession, of: r.SessionID})
	case *engine.Subtask:
		under(subtasksOfSession, r.SessionID)
		under(usersOfDiff, r.DiffID)
		add(true, entry{index: subtasksByIndex, of: r.SessionID, number: int64(r.Index)})
	case *engine.Checkpoint:
		under(checkpointsOfSubtask, r.SubtaskID)
		under(usersOfDiff, r.DiffID)
	case *engine.Comment:
		under(commentsOfSession, r.SessionID)
	case *engine.Delivery:
		under(deliveriesOfTask, r.TaskID)
		under(deliveriesOfSession, r.SessionID)
	case *engine.Step:
		under(stepsOfExecution, r.ExecutionID)
		add(true, entry{index: stepsByOrder, of: r.ExecutionID, number: int64(r.OrderIndex)})
	case *engine.Check:
		under(checksOfExecution, r.ExecutionID)
		add(true, entry{index: checksByName, of: r.ExecutionID, text: r.Name})
	case *engine.Intervention:
		under(questionsOfExecution, r.ExecutionID)
	case *engine.Message:
		under(messagesOfSession, r.SessionID)
		under(messagesOfSubtask, r.SubtaskID)
		under(returnedToExecution, r.ReturnedToID)
		add(r.DeliveredAt == nil && r.AuthorID.Kind() == id.User, entry{index: unreadOfExecution, of: r.ExecutionID})
	case *engine.File:
		under(filesOfTask, r.TaskID)
		under(attachmentsOf, r.AttachedTo)
	default:
		panic(fmt.Sprintf("enginetest: no table for %T; add it to entriesOf", stored))
	}
	return entries
}

// rowFor returns a record's row, which gets the next position if it is new.
func (t *table) rowFor(recordID id.ID) *row {
	if t.rows[recordID] == nil {
		t.lastPosition++
		t.rows[recordID] = &row{id: recordID, position: t.lastPosition}
	}
	return t.rows[recordID]
}

func (t *table) rowOrZero(recordID id.ID) *row {
	if r := t.rows[recordID]; r != nil {
		return r
	}
	return &row{}
}

// put stores a record, and brings the indexes up to date.
func (t *table) put(stored record.Keyed) {
	r, entries := t.rowFor(stored.Key()), entriesOf(stored)
	for _, e := range r.entries {
		if !slices.Contains(entries, e) {
			t.unlist(e, r)
		}
	}
	for _, e := range entries {
		if slices.Contains(r.entries, e) {
			continue
		}
		others := t.entries[e]
		if e.index.uniqueAs != "" && len(others) > 0 {
			panic(fmt.Sprintf("enginetest: %s and %s break the unique index %s", others[0].id, r.id, e.index.uniqueAs))
		}
		place, _ := slices.BinarySearchFunc(others, r, byPosition)
		t.entries[e] = slices.Insert(others, place, r)
	}
	r.record, r.entries = stored, entries
}

func (t *table) unlist(e entry, r *row) {
	if t.entries[e] = slices.DeleteFunc(t.entries[e], func(other *row) bool { return other == r }); len(t.entries[e]) == 0 {
		delete(t.entries, e)
	}
}

// remove deletes one row, but not what belongs to it.
func (t *table) remove(r *row) {
	for _, e := range r.entries {
		t.unlist(e, r)
	}
	delete(t.rows, r.id)
}

func list[T any](w *World, index *index, of id.ID) []*T {
	return listAt[T](w, entry{index: index, of: of})
}

func listAt[T any](w *World, e entry) []*T {
	rows := w.entries[e]
	if len(rows) == 0 {
		return nil
	}
	records := make([]*T, len(rows))
	for i, r := range rows {
		records[i] = r.record.(*T)
	}
	return records
}
