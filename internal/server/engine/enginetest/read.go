package enginetest

import (
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Get returns a stored record, or nil. Its large text is left out, as it is in the engine's parts.
func Get[T any](w *World, recordID id.ID) *T {
	if r := w.rows[recordID]; r != nil {
		found, _ := r.record.(*T)
		return found
	}
	return nil
}

// Task returns a task, or nil.
func (w *World) Task(taskID id.ID) *engine.Task { return Get[engine.Task](w, taskID) }

// Session returns a session, or nil.
func (w *World) Session(sessionID id.ID) *engine.Session { return Get[engine.Session](w, sessionID) }

// Execution returns an execution, or nil.
func (w *World) Execution(executionID id.ID) *engine.Execution {
	return Get[engine.Execution](w, executionID)
}

// Bot returns a bot, or nil.
func (w *World) Bot(botID id.ID) *engine.Bot { return Get[engine.Bot](w, botID) }

// Sessions returns a task's sessions, oldest first.
func (w *World) Sessions(taskID id.ID) []*engine.Session {
	return list[engine.Session](w, sessionsOfTask, taskID)
}

// Unfinished returns a bot's unfinished executions, oldest first.
func (w *World) Unfinished(botID id.ID) []*engine.Execution {
	return list[engine.Execution](w, unfinishedOfBot, botID)
}

// Queue returns a session's pretasks that are not completed, in order.
func (w *World) Queue(sessionID id.ID) []*engine.Pretask {
	queue := list[engine.Pretask](w, queueOfSession, sessionID)
	slices.SortStableFunc(queue, func(a, b *engine.Pretask) int { return a.OrderIndex - b.OrderIndex })
	return queue
}

// Subtasks returns a session's past prompts, oldest first.
func (w *World) Subtasks(sessionID id.ID) []*engine.Subtask {
	return list[engine.Subtask](w, subtasksOfSession, sessionID)
}

// Checkpoints returns a subtask's checkpoints, oldest first.
func (w *World) Checkpoints(subtaskID id.ID) []*engine.Checkpoint {
	return list[engine.Checkpoint](w, checkpointsOfSubtask, subtaskID)
}

// Messages returns a session's messages, oldest first.
func (w *World) Messages(sessionID id.ID) []*engine.Message {
	return list[engine.Message](w, messagesOfSession, sessionID)
}

// Unread returns the messages from people that an execution's bot has not acknowledged, oldest first.
func (w *World) Unread(executionID id.ID) []*engine.Message {
	return list[engine.Message](w, unreadOfExecution, executionID)
}

// IsQueued reports whether a pretask was made from a message.
func (w *World) IsQueued(messageID id.ID) bool {
	return len(w.entries[entry{index: pretaskOfMessage, of: messageID}]) > 0
}

// PendingQuestions returns an execution's pending questions, oldest first.
func (w *World) PendingQuestions(executionID id.ID) []*engine.Intervention {
	return slices.DeleteFunc(list[engine.Intervention](w, questionsOfExecution, executionID),
		func(q *engine.Intervention) bool { return q.Status != engine.QuestionPending })
}

// Steps returns an execution's steps in order.
func (w *World) Steps(executionID id.ID) []*engine.Step {
	steps := list[engine.Step](w, stepsOfExecution, executionID)
	slices.SortFunc(steps, func(a, b *engine.Step) int { return a.OrderIndex - b.OrderIndex })
	return steps
}

// Checks returns an execution's checks, in the order in which they were first reported.
func (w *World) Checks(executionID id.ID) []*engine.Check {
	return list[engine.Check](w, checksOfExecution, executionID)
}

// Attachments returns the files of a message or of an execution's prompt, oldest first.
func (w *World) Attachments(ownerID id.ID) []*engine.File {
	return list[engine.File](w, attachmentsOf, ownerID)
}

// Retry returns an execution's next attempt, or nil.
func (w *World) Retry(executionID id.ID) *engine.Execution {
	return first(list[engine.Execution](w, retryOfExecution, executionID))
}

// Prompt returns exactly what an execution's agent is given.
func (w *World) Prompt(executionID id.ID) string { return w.rowOrZero(executionID).prompt.Full }

// Text returns a pretask's content, a subtask's prompt, or the part of an execution's prompt that a person wrote.
func (w *World) Text(recordID id.ID) string {
	prompt := w.rowOrZero(recordID).prompt
	if prompt.Own != nil {
		return *prompt.Own
	}
	return prompt.Full
}

// RetiredDiffs returns the diffs that were left to be deleted, in order.
func (w *World) RetiredDiffs() []id.ID { return w.retiredDiffs }

func first[T any](records []*T) *T {
	if len(records) == 0 {
		return nil
	}
	return records[0]
}

// Comments returns a session's comments, oldest first.
func (w *World) Comments(sessionID id.ID) []*engine.Comment {
	return list[engine.Comment](w, commentsOfSession, sessionID)
}

// Deliveries returns a task's deliveries, oldest first.
func (w *World) Deliveries(taskID id.ID) []*engine.Delivery {
	return list[engine.Delivery](w, deliveriesOfTask, taskID)
}
