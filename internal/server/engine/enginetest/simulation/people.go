package simulation

import (
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/schedule"
)

var peopleActions = []action{
	{"create", 8, create},
	{"open a session", 2, openSession},
	{"start", 4, withTask(start)},
	{"restart", 10, withTask(restart)},
	{"edit the task", 2, withTask(editTask)},
	{"delete the task", 3, withTask(deleteTask)},
	{"pause", 2, withTask(pause)},
	{"resume", 10, withTask(resume)},
	{"stop", 3, withTask(stop)},
	{"switch the schedule", 1, withTask(switchSchedule)},
	{"send a message", 6, withTask(sendMessage)},
	{"answer", 10, withTask(answer)},
	{"queue", 16, withSession(queue)},
	{"type a prompt", 10, withSession(typePrompt)},
	{"edit a pretask", 2, withPretask(editPretask)},
	{"delete a pretask", 2, withPretask(deletePretask)},
	{"complete a pretask", 1, withPretask(completePretask)},
	{"reorder", 2, withPretask(reorder)},
	{"retry", 12, withHeldSession(retry)},
	{"skip", 4, withHeldSession(skip)},
	{"run next", 8, withHeldSession(runNext)},
	{"set autoExecute", 2, withSession(setAutoExecute)},
	{"undo", 4, withSession(undo)},
	{"release", 1, withSession(release)},
	{"open a terminal", 1, openTerminal},
	{"type in a terminal", 1, withSession(startTurn)},
	{"end a turn", 6, withSession(endTurn)},
	{"leave a terminal", 6, withSession(leaveTerminal)},
	{"archive a bot", 1, archiveBot},
	{"release a bot's hold", 2, releaseBotHold},
	{"set a cap", 2, setCap},
	{"remove a cap", 6, removeCaps},
}

func withTask(do func(*simulation, *topic, *engine.Task)) func(*simulation) {
	return func(s *simulation) {
		if t := pick(s, s.topics); t != nil && t.taskID != "" {
			do(s, t, s.Task(t.taskID))
		}
	}
}

type sessionAction func(*simulation, *topic, *engine.Session)

// withSession mostly picks a topic's latest session.
func withSession(do sessionAction) func(*simulation) {
	return func(s *simulation) {
		t := pick(s, s.topics)
		if t == nil {
			return
		}
		sessions := s.sessionsOf(t)
		if !s.oneIn(4) {
			sessions = sessions[max(0, len(sessions)-1):]
		}
		if session := pick(s, sessions); session != nil {
			do(s, t, session)
		}
	}
}

func withHeldSession(do sessionAction) func(*simulation) {
	return withSession(func(s *simulation, t *topic, session *engine.Session) {
		if s.mostlyIf(session.HoldReason != "" || !session.AutoExecute) {
			do(s, t, session)
		}
	})
}

func withPretask(do func(*simulation, *topic, *engine.Pretask)) func(*simulation) {
	return withSession(func(s *simulation, t *topic, session *engine.Session) {
		if p := pick(s, s.Queue(session.ID)); p != nil {
			do(s, t, p)
		}
	})
}

// mostlyIf reports whether to try an action: always if it makes sense, and sometimes if it does not.
func (s *simulation) mostlyIf(makesSense bool) bool { return makesSense || s.oneIn(12) }

func (s *simulation) randomSettings() engine.Settings {
	settings := engine.Settings{
		BotID: pick(s, s.bots), Title: "task", Worktree: s.oneIn(4), Project: pick(s, []string{"", "app", "app", "lib"}),
		TimeoutSeconds: pick(s, []int{120, 3600, 86400}), MaxAttempts: 1 + s.random.IntN(3),
		FixAttempts: s.random.IntN(3), OnCheckFailure: pick(s, []engine.CheckFailureAction{engine.ThenHold, engine.ThenUndo}),
	}
	if s.oneIn(3) {
		settings.TokenBudget = 1000
	}
	if settings.MaxRounds = s.random.IntN(4); s.oneIn(2) {
		settings.Land = pick(s, landModes)
	}
	return settings
}

func (s *simulation) randomSchedule() *schedule.Input {
	in := &schedule.Input{}
	if s.oneIn(4) {
		in.At = new(s.Now.Add(5 * time.Minute).Truncate(time.Minute))
	} else {
		in.Cron = new(pick(s, []string{"*/5 * * * *", "*/20 * * * *"}))
	}
	if s.oneIn(2) {
		in.Overlap = schedule.QueueOverlap
	}
	if s.oneIn(2) {
		in.Missed = schedule.SkipMissed
	}
	return in
}

func create(s *simulation) {
	if len(s.topics) >= maxTopics {
		return
	}
	in := engine.NewTask{Settings: s.randomSettings(), Instructions: s.unique("instructions"), Start: !s.oneIn(5), IdempotencyKey: s.unique("key")}
	if budget := in.Settings.TokenBudget; budget != 0 {
		in.TokenBudget = &budget
	}
	if s.oneIn(4) {
		in.UnansweredSeconds = new(45)
	}
	if s.oneIn(3) {
		in.After = s.randomDependencies()
	}
	for range s.random.IntN(5) {
		in.InitialPretasks = append(in.InitialPretasks, s.unique("initial"))
	}
	if s.oneIn(4) {
		in.Schedule = s.randomSchedule()
	}
	s.submit(keyed(&call{subject: in.BotID, send: func() (id.ID, error) {
		t, err := s.CreateTask(in)
		if err != nil {
			return "", err
		}
		return t.ID, nil
	}}).then(func(taskID id.ID) {
		s.addTopic(taskID, "", append([]string{in.Instructions}, in.InitialPretasks...))
		if t := s.topicOf[taskID]; in.Start {
			t.owe(t.ownPrompts...)
		}
	}))
}

func openSession(s *simulation) {
	in := engine.NewSession{BotID: pick(s, s.bots), Project: pick(s, []string{"", "app"}), AutoExecute: s.oneIn(2)}
	if t := pick(s, s.topics); t != nil && t.taskID == "" { // continue a conversation that began in a terminal
		in.ExternalID = s.Session(t.firstSessionID).ExternalID
	}
	if in.ExternalID == "" && len(s.topics) >= maxTopics {
		return
	}
	s.submit(&call{subject: in.BotID, promise: s.addSession, send: func() (id.ID, error) {
		session, err := s.OpenSession(in)
		if err != nil {
			return "", err
		}
		return session.ID, nil
	}})
}

func (s *simulation) addSession(sessionID id.ID) {
	if s.topicOf[sessionID] == nil {
		s.addTopic("", sessionID, nil)
	}
}

func start(s *simulation, t *topic, task *engine.Task) {
	if key := s.unique("key"); s.mostlyIf(task.Status == engine.Upcoming) {
		s.submit(keyed(s.onTask(task.ID, func(c *engine.Change) error { return c.Start(key) })).then(func(id.ID) { t.owe(t.ownPrompts...) }))
	}
}

// restart withdraws the task's own prompts that wait in the session that ran last, since the new session has them.
// One that waits as an edit is owed only in that form.
func restart(s *simulation, t *topic, task *engine.Task) {
	if !s.mostlyIf(t.unfinished == "") {
		return
	}
	var withdrawn, edited []string
	key := s.unique("key")
	s.submit(keyed(s.onTask(task.ID, func(c *engine.Change) error {
		withdrawn, edited = nil, nil
		if latest := s.Execution(c.Task().CurrentExecutionID); latest != nil && !s.Session(latest.SessionID).InTerminal {
			for _, p := range s.Queue(latest.SessionID) {
				if slices.Contains(t.ownPrompts, s.Text(p.ID)) {
					withdrawn = append(withdrawn, s.Text(p.ID))
				}
				for text := t.replaced[s.Text(p.ID)]; text != ""; text = t.replaced[text] {
					if slices.Contains(t.ownPrompts, text) {
						edited = append(edited, text)
						break
					}
				}
			}
		}
		return enginetest.Error(c.Restart(key))
	})).then(func(id.ID) {
		t.settle(withdrawn...)
		t.owe(t.ownPrompts...)
		t.settle(edited...)
	}))
}

func editTask(s *simulation, _ *topic, task *engine.Task) {
	wanted := engine.Edit{Settings: s.randomSettings(), ReplaceSchedule: s.oneIn(2)}
	if s.oneIn(2) {
		wanted.Schedule = s.randomSchedule()
	}
	s.submit(s.onTask(task.ID, func(c *engine.Change) error {
		return c.UpdateTask(func(edit *engine.Edit) error {
			wanted.After = edit.After
			*edit = wanted
			return nil
		})
	}))
}

func deleteTask(s *simulation, t *topic, task *engine.Task) {
	if s.mostlyIf(t.unfinished == "") {
		s.submit(s.onTask(task.ID, func(c *engine.Change) error { return enginetest.Error(c.DeleteTask()) }).then(func(id.ID) { s.dropTopic(t) }))
	}
}

func pause(s *simulation, _ *topic, task *engine.Task) {
	s.submit(s.onTask(task.ID, func(c *engine.Change) error { return c.Pause(task.CurrentExecutionID) }))
}

func resume(s *simulation, _ *topic, task *engine.Task) {
	if s.mostlyIf(task.Status == engine.Paused) {
		s.submit(s.onTask(task.ID, (*engine.Change).Resume))
	}
}

func stop(s *simulation, _ *topic, task *engine.Task) {
	seen, keepSchedule := pick(s, []id.ID{"", task.CurrentExecutionID}), s.oneIn(2)
	s.submit(s.onTask(task.ID, func(c *engine.Change) error { return c.Stop(seen, keepSchedule) }))
}

func switchSchedule(s *simulation, _ *topic, task *engine.Task) {
	s.submit(s.onTask(task.ID, func(c *engine.Change) error { return c.SetScheduleEnabled(!task.ScheduleEnabled) }))
}

func sendMessage(s *simulation, t *topic, task *engine.Task) {
	if task.CurrentExecutionID == "" || !s.mostlyIf(t.unfinished != "") {
		return
	}
	body := s.unique("message")
	s.submit(keyed(returning(s.OnExecution, task.CurrentExecutionID, func(c *engine.Change, e *engine.Execution) (*engine.Message, error) {
		return c.SendMessage(e, body, nil, body)
	})).then(func(messageID id.ID) {
		t.owe(body)
		t.messages = append(t.messages, messageID)
	}))
}

func answer(s *simulation, t *topic, _ *engine.Task) {
	q := pick(s, s.PendingQuestions(t.unfinished))
	if q == nil {
		return
	}
	choice := q.Actions[0].Value
	if !s.isDraining && s.oneIn(4) {
		choice = pick(s, q.Actions[1:]).Value
	}
	s.submit(returning(s.OnExecution, q.ExecutionID, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) {
		return c.Resolve(e, q.ID, engine.Answer{Response: engine.Response{Action: &choice}})
	}).then(func(id.ID) {
		if _, answered := s.answers[q.ID]; answered {
			violate("answers: %s accepted a second answer", q.ID)
		}
		s.answers[q.ID] = choice
	}))
}

func queue(s *simulation, t *topic, session *engine.Session) {
	content := s.unique("queued")
	s.submit(keyed(returning(s.OnSession, session.ID, func(c *engine.Change, session *engine.Session) (*engine.Pretask, error) {
		return c.AddPretask(session, engine.NewPretask{Content: content, IdempotencyKey: content})
	})).then(func(id.ID) { t.owe(content) }))
}

func typePrompt(s *simulation, t *topic, session *engine.Session) {
	content := s.unique("typed")
	s.submit(keyed(returning(s.OnSession, session.ID, func(c *engine.Change, session *engine.Session) (*record.Row, error) {
		switch sent, err := c.SendPrompt(session, content, content); {
		case err != nil:
			return nil, err
		case sent.Message != nil:
			return &sent.Message.Row, nil
		default:
			return &sent.Execution.Row, nil
		}
	})).then(func(result id.ID) {
		if t.owe(content); result.Kind() == id.Message {
			t.messages = append(t.messages, result)
		}
	}))
}

// replacePretask submits a rule that withdraws a pretask's text, unless the pretask has already left its queue, and owes other texts instead.
func (s *simulation) replacePretask(t *topic, p *engine.Pretask, rule enginetest.SessionRule, instead ...string) {
	var withdrawn string
	s.submit((&call{subject: p.SessionID, send: func() (id.ID, error) {
		if now := enginetest.Get[engine.Pretask](s.World, p.ID); now != nil && !now.IsCompleted() {
			withdrawn = s.Text(p.ID)
		}
		return "", s.OnPretask(p.ID, rule)
	}}).then(func(id.ID) {
		t.settle(withdrawn)
		for _, text := range instead {
			t.owe(text)
			t.replaced[text] = withdrawn
		}
	}))
}

func editPretask(s *simulation, t *topic, p *engine.Pretask) {
	content := s.unique("edited")
	s.replacePretask(t, p, func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.UpdatePretask(session, p.ID, content))
	}, content)
}

func deletePretask(s *simulation, t *topic, p *engine.Pretask) {
	s.replacePretask(t, p, func(c *engine.Change, session *engine.Session) error { return c.DeletePretask(session, p.ID) })
}

func completePretask(s *simulation, t *topic, p *engine.Pretask) {
	s.replacePretask(t, p, func(c *engine.Change, session *engine.Session) error {
		return enginetest.Error(c.CompletePretask(session, p.ID))
	})
}

func reorder(s *simulation, _ *topic, p *engine.Pretask) {
	s.submit(s.onSession(p.SessionID, func(c *engine.Change, session *engine.Session) error {
		return c.ReorderPretasks(session, []id.ID{p.ID})
	}))
}

func retry(s *simulation, _ *topic, session *engine.Session) {
	key := s.unique("key")
	s.submit(keyed(s.onSession(session.ID, func(c *engine.Change, session *engine.Session) error { return c.RetryPrompt(session, key) })))
}

func skip(s *simulation, t *topic, session *engine.Session) {
	key, skipped := s.unique("key"), ""
	s.submit(keyed(s.onSession(session.ID, func(c *engine.Change, session *engine.Session) error {
		skipped = s.firstText(session.ID, func(p *engine.Pretask) bool { return p.Failed && p.Status == engine.PretaskPending })
		return c.SkipPrompt(session, key)
	})).then(func(id.ID) { t.settle(skipped) }))
}

// firstText returns the text of the first pretask in a queue that meets a condition, or "".
func (s *simulation) firstText(sessionID id.ID, condition func(*engine.Pretask) bool) string {
	queue := s.Queue(sessionID)
	if i := slices.IndexFunc(queue, condition); i >= 0 {
		return s.Text(queue[i].ID)
	}
	return ""
}

func runNext(s *simulation, _ *topic, session *engine.Session) {
	key := s.unique("key")
	s.submit(keyed(s.onSession(session.ID, func(c *engine.Change, session *engine.Session) error { return c.RunNextPretask(session, key) })))
}

func setAutoExecute(s *simulation, _ *topic, session *engine.Session) {
	enabled := s.isDraining || !s.oneIn(3)
	s.submit(s.onSession(session.ID, func(c *engine.Change, session *engine.Session) error { return c.SetAutoExecute(session, enabled) }))
}

func undo(s *simulation, t *topic, session *engine.Session) {
	subtask, key := pick(s, s.Subtasks(session.ID)), s.unique("key")
	if subtask != nil && s.mostlyIf(subtask.DiffID != "" && t.unfinished == "") {
		s.submit(keyed(returning(s.OnSession, session.ID, func(c *engine.Change, session *engine.Session) (*engine.Execution, error) {
			return c.Undo(session, subtask.ID, key)
		})))
	}
}

func release(s *simulation, _ *topic, session *engine.Session) {
	s.submit(s.onSession(session.ID, (*engine.Change).ReleaseSession))
}

func openTerminal(s *simulation) {
	if len(s.topics) >= maxTopics {
		return
	}
	turn := engine.TerminalTurn{ExternalID: s.unique("conversation"), Project: "/home/app", Prompt: "in a terminal"}
	s.submit(&call{subject: s.Person.ID, promise: s.addSession, send: func() (sessionID id.ID, err error) {
		err = s.OnConversation(turn.ExternalID, func(c *engine.Change, session *engine.Session) error {
			subtask, err := c.StartTerminalTurn(session, turn)
			if err == nil {
				sessionID = subtask.SessionID
			}
			return err
		})
		return sessionID, err
	}})
}

func startTurn(s *simulation, _ *topic, session *engine.Session) {
	turn := engine.TerminalTurn{Prompt: "in a terminal", IdempotencyKey: s.unique("key")}
	s.submit(keyed(returning(s.OnSession, session.ID, func(c *engine.Change, session *engine.Session) (*engine.Subtask, error) {
		return c.StartTerminalTurn(session, turn)
	})))
}

func endTurn(s *simulation, t *topic, session *engine.Session) {
	if !session.InTerminal {
		return
	}
	subtasks, key, takeNext, done := s.Subtasks(session.ID), s.unique("key"), !s.oneIn(4), ""
	s.submit(keyed(returning(s.OnSession, session.ID, func(c *engine.Change, session *engine.Session) (*engine.Subtask, error) {
		done = s.firstText(session.ID, func(p *engine.Pretask) bool { return p.Status == engine.PretaskRunning })
		end, err := c.EndTerminalTurn(session, subtasks[len(subtasks)-1].ID, takeNext, key)
		if err != nil {
			return nil, err
		}
		return end.Subtask, nil
	})).then(func(id.ID) { t.settle(done) }))
}

func leaveTerminal(s *simulation, _ *topic, session *engine.Session) {
	if session.InTerminal {
		s.submit(s.onSession(session.ID, (*engine.Change).LeaveTerminal))
	}
}

func archiveBot(s *simulation) {
	if botID := pick(s, s.bots); s.oneIn(8) && s.Bot(botID).ArchivedAt == nil {
		s.current().subject = botID
		s.ArchiveBot(botID)
	}
}

func releaseBotHold(s *simulation) {
	if botID := pick(s, s.bots); s.Bot(botID).HeldAt(s.Now) {
		s.current().subject = botID
		s.ReleaseBotHold(botID)
	}
}
