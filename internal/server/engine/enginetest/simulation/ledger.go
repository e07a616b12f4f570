package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// ledger is what callers were promised, and what the events have told them. The engine never sees it.
type ledger struct {
	topics []*topic
	// topicOf finds a topic by its task or by one of its sessions.
	topicOf map[id.ID]*topic
	// answers are the actions that people chose, by question.
	answers map[id.ID]string
	// questionEnds has the questions whose end an event has announced.
	questionEnds map[id.ID]bool
	// completed has the executions that their bots said were complete.
	completed map[id.ID]bool
	// returned has the messages that a bot gave back, by the retry that is to give them to the agent.
	returned map[id.ID][]string
	// verdicts has the last result of each execution's check that the server accepted.
	verdicts map[id.ID]engine.CheckStatus
	// spent has the tokens that were reported.
	spent map[day]int64
	// feedback has each session and key that has become a prompt.
	feedback map[id.ID]bool
}

// topic is a task with its sessions, or a session that has no task yet.
type topic struct {
	taskID, firstSessionID id.ID
	// ownPrompts are the task's instructions and initial pretasks.
	ownPrompts []string
	// replaced has, for the text of an edit, the text that it replaced.
	replaced map[string]string
	// owed counts the prompts and messages that were accepted, and that no agent has done and no person has withdrawn, by their text.
	owed map[string]int
	// delivered has the ids of the deliveries that its trigger accepted, in order.
	delivered []string
	// messages are those that people sent.
	messages []id.ID

	// The rest is known from events alone.
	status        engine.Status
	unfinished    id.ID
	openQuestions int
	// deciding is the last execution that ended, not counting undos that failed.
	deciding      id.ID
	lastEnded     id.ID
	lastOfSession map[id.ID]id.ID
	// mayFail and mustFail say whether the task is FAILED even if the deciding execution completed.
	mayFail, mustFail bool
	// undone has the subtasks that were undone.
	undone map[id.ID]bool
	// occurrences has those that ran or were skipped, in Unix seconds.
	occurrences map[int64]bool
	// queuedRunAt is the occurrence that was last seen waiting.
	queuedRunAt *time.Time
}

func newLedger() ledger {
	return ledger{
		topicOf: map[id.ID]*topic{}, answers: map[id.ID]string{}, questionEnds: map[id.ID]bool{},
		completed: map[id.ID]bool{}, returned: map[id.ID][]string{}, verdicts: map[id.ID]engine.CheckStatus{}, spent: map[day]int64{},
		feedback: map[id.ID]bool{},
	}
}

func (l *ledger) addTopic(taskID, sessionID id.ID, ownPrompts []string) {
	t := &topic{
		taskID: taskID, firstSessionID: sessionID, ownPrompts: ownPrompts,
		replaced: map[string]string{}, owed: map[string]int{}, status: engine.Upcoming, occurrences: map[int64]bool{}, undone: map[id.ID]bool{},
		lastOfSession: map[id.ID]id.ID{},
	}
	l.topics, l.topicOf[cmp.Or(taskID, sessionID)] = append(l.topics, t), t
}

func (l *ledger) dropTopic(t *topic) {
	l.topics = slices.DeleteFunc(l.topics, func(other *topic) bool { return other == t })
}

func (t *topic) owe(texts ...string) {
	for _, text := range texts {
		if !isFeedback(text) {
			t.owed[text]++
		}
	}
}

// settle records that prompts or messages were done or withdrawn. It ignores the empty text.
func (t *topic) settle(texts ...string) {
	for _, text := range texts {
		if text == "" || isFeedback(text) {
			continue
		}
		if t.owed[text] == 0 {
			violate("doubled: %q was done or withdrawn, though it was not owed", text)
		}
		if t.owed[text]--; t.owed[text] == 0 {
			delete(t.owed, text)
		}
	}
}

// observe brings the ledger up to date with an event, and returns the event's topic.
func (s *simulation) observe(event *engine.Event) *topic {
	t := cmp.Or(s.topicOf[event.TaskID], s.topicOf[event.SessionID])
	if t == nil && event.Type == engine.TaskCreated {
		return nil // a session's first prompt made it, as the next event says
	}
	switch event.Type {
	case engine.ExecutionCreated:
		s.observeNewExecution(t, s.Execution(event.ExecutionID))
	case engine.ExecutionClaimed:
		t.settle(s.returned[event.ExecutionID]...)
		delete(s.returned, event.ExecutionID)
	case engine.ExecutionFinished:
		e := s.Execution(event.ExecutionID)
		if t.unfinished != e.ID || e.Status != event.Facts.Status {
			violate("events: %s is %s, and was announced as %s while %q was unfinished", e.ID, e.Status, event.Facts.Status, t.unfinished)
		}
		if t.unfinished = ""; s.promptOf(e) != nil || e.Landing != nil || e.Error == nil || e.Error.Code == repositoryState {
			t.deciding = e.ID
		}
		s.observeVerdict(t, e)
		s.observeBrokenWork(t)
		delete(s.returned, e.ID)
	case engine.TaskStatusChanged:
		if event.Facts.PreviousStatus != t.status {
			violate("events: the task changed from %s, but was last announced as %s", event.Facts.PreviousStatus, t.status)
		}
		t.status = event.Facts.Status
	case engine.RunSkipped:
		t.handleOccurrence(event.Facts.ScheduledFor)
	case engine.InterventionRequested:
		t.openQuestions++
	case engine.InterventionResolved, engine.InterventionExpired:
		if s.questionEnds[event.Facts.InterventionID] {
			violate("answers: %s ended twice", event.Facts.InterventionID)
		}
		s.questionEnds[event.Facts.InterventionID] = true
		t.openQuestions--
	}
	return t
}

func (s *simulation) observeNewExecution(t *topic, e *engine.Execution) {
	s.totals.Executions++
	if t.unfinished != "" {
		violate("overlap: %s began while %s was unfinished", e.ID, t.unfinished)
	}
	if t.taskID == "" {
		t.taskID, t.ownPrompts = e.TaskID, []string{s.Text(e.ID)}
	}
	t.unfinished, s.topicOf[e.TaskID], s.topicOf[e.SessionID] = e.ID, t, t
	s.observeFollowUp(t, e)
	if e.Trigger == engine.TriggerSchedule { // for a start or a restart, the person's call makes the promise
		t.handleOccurrence(*e.ScheduledFor)
		t.owe(t.ownPrompts...)
	}
	if e.Trigger == engine.TriggerDelivery {
		s.observeDeliveries(e)
		t.owe(t.ownPrompts...)
	}
}

func (t *topic) handleOccurrence(at time.Time) {
	if t.occurrences[at.Unix()] {
		violate("occurrences: the one at %s was run or skipped twice", at.Format(time.TimeOnly))
	}
	t.occurrences[at.Unix()] = true
}

// sessionsOf returns a topic's sessions, oldest first.
func (s *simulation) sessionsOf(t *topic) []*engine.Session {
	if t.taskID == "" {
		return []*engine.Session{s.Session(t.firstSessionID)}
	}
	return s.Sessions(t.taskID)
}
