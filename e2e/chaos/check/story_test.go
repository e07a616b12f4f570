package check_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// story is a fixed history with no violations. A runner does a task's prompt p0, which asks a question and delivers a
// file, and its pretask p1, whose first attempt loses its lease and is carried over. A second task has run its only
// occurrence.
type story struct {
	*history.History
	task, clocked      *history.Task
	first, lost, retry *history.Execution
}

const runner = "runner-1#1"

func newStory() *story {
	execution := func(id, session, trigger, prompt string) *history.Execution {
		return &history.Execution{
			ID: id, Session: history.Ref{ID: session}, Trigger: trigger, Prompt: prompt, Status: history.Completed, Attempt: 1,
			CreatedAt: noon, StartedAt: noon, CompletedAt: noon,
		}
	}
	s := &story{first: execution("e1", "s", "MANUAL", "p0"), lost: execution("e2", "s", "PRETASK", "p1"), retry: execution("e3", "s", "RETRY", "p1")}
	question := &history.Question{ID: "q", Prompt: "?", Status: history.Resolved}
	question.Response.Message = "yes"
	s.first.Interventions.Nodes = []*history.Question{question}
	s.first.Deliverables.Nodes = []*history.File{{ID: "f", FileName: "file", Digest: "abc"}}
	s.lost.Pretask.ID, s.lost.Status, s.lost.Error.Code = "pre", history.Failed, "RUNNER_LOST"
	s.retry.Pretask.ID, s.retry.RetryOf.ID, s.retry.Attempt = "pre", "e2", 2
	slot := execution("e4", "s2", "SCHEDULE", "m")
	slot.ScheduledFor = noon
	s.task = &history.Task{ID: "t", Title: "task", Status: history.Completed, Bot: history.Ref{ID: "run"}, MaxAttempts: 3, Executions: []*history.Execution{s.first, s.lost, s.retry}}
	s.clocked = &history.Task{ID: "t2", Title: "clocked", Status: history.Completed, MaxAttempts: 3, Executions: []*history.Execution{slot}}

	const acked = history.Acknowledged
	s.History = &history.History{
		Leased: []string{"run"},
		Writes: []history.Write{
			{Op: history.CreateTask, Key: "task", Outcome: acked, Result: "t", Prompts: []string{"p0"}},
			{Op: history.AddPretask, Key: "p1", Outcome: acked, Result: "pre", Target: "s", Tries: 2},
			{Op: history.Answer, Key: "yes", Outcome: acked},
			{Op: history.Answer, Key: "no", Outcome: history.Refused},
			{Op: history.Deliver, Key: "file", Outcome: acked, Digest: "abc"},
			{Op: history.CreateTask, Key: "clocked", Outcome: acked, Prompts: []string{"m"}, EveryMinute: true, Began: noon.Add(-time.Second), Ended: noon.Add(-time.Second)},
			{Op: history.Unschedule, Key: "t2", Outcome: acked, Began: noon.Add(time.Second), Ended: noon.Add(2 * time.Second)},
		},
		Faults: []history.Fault{{Kind: "freeze-runner-past-lease"}},
		Final: history.Final{
			Tasks:    []*history.Task{s.task, s.clocked},
			Sessions: []*history.Session{{ID: "s", CompletedPretasks: history.Nodes[history.Pretask]{Nodes: []history.Pretask{{ID: "pre", Content: "p1"}}}}},
		},
	}
	s.note(runner, "e1", history.Began, "p0")
	s.note(runner, "e1", history.Got, "yes")
	s.note(runner, "e1", history.Ended, "p0")
	s.ran(runner, "e2", "p1")
	s.ran("bot", "e4", "m")

	for _, t := range s.Final.Tasks {
		s.emit(history.Event{Type: "TaskCreated", TaskID: t.ID})
		s.change(t.ID, "UPCOMING", "IN_PROGRESS")
		for _, e := range t.Executions {
			s.emitLifeOf(e)
		}
		s.change(t.ID, "IN_PROGRESS", t.Status)
	}
	s.emit(history.Event{Type: "InterventionRequested", InterventionID: "q"})
	s.emit(history.Event{Type: "InterventionResolved", InterventionID: "q"})
	s.emit(history.Event{Type: "DeliverableAdded", ExecutionID: "e1"})
	s.emit(history.Event{Type: "PretaskCompleted", PretaskID: "pre"})
	s.Subscribers = []*history.Subscriber{{Name: "all", Stays: true, Connections: 2, Events: slices.Clone(s.Final.Log)}}
	return s
}

func (s *story) note(agent, execution string, act history.Act, text string) {
	s.Ledger = append(s.Ledger, history.Entry{Agent: agent, Execution: execution, Act: act, Text: text})
}

func (s *story) ran(agent, execution, prompt string) {
	s.note(agent, execution, history.Began, prompt)
	s.note(agent, execution, history.Ended, prompt)
}

// emit adds an event to the log, and has every subscriber see it.
func (s *story) emit(e history.Event) {
	e.Cursor = fmt.Sprintf("%03d", len(s.Final.Log)+1)
	s.Final.Log, s.Final.Through = append(s.Final.Log, e), e.Cursor
	for _, subscriber := range s.Subscribers {
		subscriber.Events = append(subscriber.Events, e)
	}
}

func (s *story) change(taskID, from, to string) {
	s.emit(history.Event{Type: "TaskStatusChanged", TaskID: taskID, PreviousStatus: from, Status: to})
}

// skip makes the second task skip an occurrence at the moment that it is due.
func (s *story) skip(slot time.Time, reason string) {
	at := slot.Format(time.RFC3339)
	s.emit(history.Event{Type: "RunSkipped", TaskID: "t2", ScheduledFor: at, At: at, Reason: reason})
}

// skipWhileRunning adds a skip that is justified because the task is running.
func (s *story) skipWhileRunning(slot time.Time) {
	s.change("t2", history.Completed, "IN_PROGRESS")
	s.skip(slot, "OVERLAP")
	s.change("t2", "IN_PROGRESS", history.Completed)
}

// turnOffAt changes when the second task's schedule is turned off.
func (s *story) turnOffAt(at time.Time) {
	s.Writes[6].Began, s.Writes[6].Ended = at, at.Add(time.Second)
}

// conflict is a write that got CONFLICT just after noon.
func (s *story) conflict(op history.Op, key, execution string) {
	s.Writes = append(s.Writes, history.Write{
		Op: op, Key: key, Execution: execution, Outcome: history.Refused, Conflict: true, Tries: 1, Ended: noon.Add(time.Second),
	})
}

// execute adds a finished execution to the first task. With a code, it is a last attempt that failed.
func (s *story) execute(prompt, code string) *history.Execution {
	e := &history.Execution{
		ID: fmt.Sprintf("x%d", len(s.task.Executions)), Session: history.Ref{ID: "s"}, Trigger: "PROMPT", Prompt: prompt,
		Status: history.Completed, Attempt: 1, StartedAt: noon,
	}
	if code != "" {
		e.Status, e.Attempt, e.Error.Code = history.Failed, s.task.MaxAttempts, code
	}
	s.task.Executions = append(s.task.Executions, e)
	s.write(history.SendPrompt, prompt, history.Acknowledged)
	s.emitLifeOf(e)
	return e
}

func (s *story) emitLifeOf(e *history.Execution) {
	s.emit(history.Event{Type: "ExecutionCreated", ExecutionID: e.ID})
	s.emit(history.Event{Type: "ExecutionClaimed", ExecutionID: e.ID})
	s.emit(history.Event{Type: "ExecutionFinished", ExecutionID: e.ID, Status: e.Status})
}

// botRunsTwice gives the pretask's two attempts to a bot that is no runner.
func (s *story) botRunsTwice() {
	s.Ledger[3].Agent, s.Ledger[4].Agent = "bot", "bot"
	s.ran("bot", "e3", "p1")
}

func (s *story) write(op history.Op, key string, outcome history.Outcome) {
	s.Writes = append(s.Writes, history.Write{Op: op, Key: key, Outcome: outcome, Target: "s"})
}

// message puts a person's message into the first execution's channel.
func (s *story) message(body string) {
	m := &history.Message{ID: "m", Body: body}
	m.Author.Type = "User"
	s.first.Messages.Nodes = append(s.first.Messages.Nodes, m)
	s.emit(history.Event{Type: "MessageAdded", TaskID: "t"})
}

// typed adds a prompt that was sent as a message, and that the agent received the given number of times.
func (s *story) typed(body string, outcome history.Outcome, heard int) {
	s.write(history.SendPrompt, body, outcome)
	s.message(body)
	for range heard {
		s.note(runner, "e1", history.Heard, body)
	}
}
