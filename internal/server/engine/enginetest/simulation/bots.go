package simulation

import (
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

var botActions = []action{
	{"claim", 70, claimOldest},
	{"claim by id", 4, claimByID},
	{"work", 90, withClaim(work)},
	{"report a check", 4, withClaim(reportAnyCheck)},
	{"report a stall", 1, withClaim(reportStall)},
	{"fail", 14, withClaim(fail)},
	{"crash", 1, withClaim(crash)},
	{"renew the lease", 3, withClaim(renewLease)},
	{"read a message", 10, withClaim(readMessage)},
	{"return a message", 8, returnMessage},
	{"ask", 4, withClaim(ask)},
	{"withdraw a question", 2, withClaim(withdraw)},
	{"report usage", 8, withClaim(reportUsage)},
	{"report a checkpoint", 6, withClaim(reportCheckpoint)},
	{"report the conversation", 2, withClaim(reportConversation)},
	{"say something", 2, withClaim(say)},
	{"decline a pause", 2, withClaim(declinePause)},
	{"answer a call", 35, answerCall},
}

const (
	leaseSeconds    = 600
	repositoryState = "REPOSITORY_STATE"
)

// worker is a process that claims a pull bot's work. It has no runner id unless it is a runner.
type worker struct{ botID, runnerID id.ID }

// claim is an execution that a bot believes it works on.
type claim struct {
	executionID id.ID
	topic       *topic
	// prompt is the person's text that the execution works on. An undo that a person asked for has none.
	prompt string
	// acknowledged is a message that the bot has acknowledged, and may yet give back.
	acknowledged *engine.Message
	// isOver is whether the bot has sent its result or has crashed.
	isOver bool
	// isChecked is whether the bot means to report a diff and a verdict before it completes.
	isChecked, hasDiff, hasVerdict bool
}

func (s *simulation) addBots() {
	plain, withRunners := s.AddBot(enginetest.PullBot, 1+s.random.IntN(3)), s.AddBot(enginetest.PullBot, 1+s.random.IntN(4))
	s.bots = []id.ID{plain, withRunners, withRunners, s.AddBot(engine.WebhookBot, 1+s.random.IntN(2))}
	s.workers = []worker{{plain, ""}, {withRunners, s.AddRunner(withRunners, "app", "lib")}, {withRunners, s.AddRunner(withRunners, "app")}}
	s.SetInstructions(withRunners, "Standing instructions.")
}

// withClaim picks an execution that a bot works on. The bot may not have noticed that it has ended.
func withClaim(do func(*simulation, *claim)) func(*simulation) {
	return func(s *simulation) {
		var active []*claim
		for _, c := range s.recentClaims() {
			if !c.isOver {
				active = append(active, c)
			}
		}
		if c := pick(s, active); c != nil {
			do(s, c)
		}
	}
}

// recentClaims forgets the oldest claims that are over, and returns the rest.
func (s *simulation) recentClaims() []*claim {
	if i := slices.IndexFunc(s.claims, func(c *claim) bool { return c.isOver }); i >= 0 && len(s.claims) > 10 {
		s.claims = slices.Delete(s.claims, i, i+1)
	}
	return s.claims
}

func (s *simulation) addClaim(executionID id.ID) {
	e := s.Execution(executionID)
	if e == nil || slices.ContainsFunc(s.claims, func(c *claim) bool { return c.executionID == e.ID }) {
		return
	}
	c := &claim{executionID: e.ID, topic: s.topicOf[e.TaskID]}
	if prompt := s.promptOf(e); prompt != nil {
		c.prompt, c.isChecked = s.Text(prompt.ID), e.RevertsID == "" && (len(s.Checks(e.ID)) > 0 || s.oneIn(3))
	}
	s.claims = append(s.claims, c)
}

func claimOldest(s *simulation) {
	w := pick(s, s.workers)
	if s.mostlyIf(slices.ContainsFunc(s.Unfinished(w.botID), (*engine.Execution).Claimable)) {
		s.claimAs(w, "")
	}
}

func claimByID(s *simulation) {
	w := pick(s, s.workers)
	if e := pick(s, s.Unfinished(w.botID)); e != nil && !e.HasActiveRunner() {
		s.claimAs(w, e.ID)
	}
}

func (s *simulation) claimAs(w worker, executionID id.ID) {
	in := engine.ClaimRequest{ExecutionID: executionID, RunnerID: w.runnerID, IdempotencyKey: s.unique("key")}
	if w.runnerID != "" {
		in.LeaseSeconds = new(leaseSeconds)
		s.Announce(w.runnerID)
	}
	c := &call{subject: w.botID, promise: s.addClaim}
	c.send = func() (id.ID, error) {
		if c.succeeded && s.Execution(c.result) == nil { // its key is free again
			return c.result, nil
		}
		e, err := s.Claim(w.botID, in)
		if c.isIdempotent = e != nil; e == nil {
			return "", err
		}
		return e.ID, err
	}
	s.submit(c)
}

func complete(s *simulation, c *claim) {
	s.finish(c, engine.Result{Outcome: engine.Outcome(engine.Completed)})
}

func fail(s *simulation, c *claim) {
	s.finish(c, engine.Result{Outcome: engine.Outcome(engine.Failed), Error: pick(s, []*engine.Failure{
		nil, nil, {Retryable: true}, {Retryable: true}, {Retryable: true}, {Code: repositoryState},
		{Code: "RATE_LIMITED", RetryAt: new(s.Now.Add(time.Duration(s.random.IntN(90)-30) * time.Second))},
	})})
}

func (s *simulation) finish(c *claim, result engine.Result) {
	c.isOver = true
	s.submit(keyed(&call{subject: c.executionID, send: func() (id.ID, error) { return "", s.Finish(c.executionID, result) }}).then(func(id.ID) {
		s.completed[c.executionID] = engine.Status(result.Outcome) == engine.Completed
		e := s.Execution(c.executionID)
		isDone := e.Status == engine.Completed && (!isRollback(e) || s.promptOf(e).Result() == engine.ResultUndone)
		if isDone || result.Error != nil && result.Error.Code == repositoryState {
			c.topic.settle(c.prompt)
		}
	}))
}

// crash ends a bot's process without a word. Its lease or its timeout must end the execution.
func crash(s *simulation, c *claim) { c.isOver, s.current().subject = true, c.executionID }

func renewLease(s *simulation, c *claim) {
	s.submit(s.report(c.executionID, (*engine.Change).RenewLease))
}

func readMessage(s *simulation, c *claim) {
	m := pick(s, s.Unread(c.executionID))
	if m == nil {
		return
	}
	var wasUnread bool
	s.submit(keyed(&call{subject: c.executionID, send: func() (id.ID, error) {
		now := enginetest.Get[engine.Message](s.World, m.ID)
		if now == nil || now.ExecutionID != c.executionID { // a secret sees only its own execution's messages
			return "", fault.NotFound("id", id.Message, m.ID)
		}
		wasUnread = now.DeliveredAt == nil
		return "", s.Report(c.executionID, func(change *engine.Change, e *engine.Execution) error {
			return enginetest.Error(change.Acknowledge(e, m.ID))
		})
	}}).then(func(id.ID) {
		if wasUnread {
			c.topic.settle(m.Body)
			c.acknowledged = m
		}
	}))
}

// returnMessage gives back a message that the agent turns out not to have read. If a retry has been claimed, its agent has the message.
func returnMessage(s *simulation) {
	i := slices.IndexFunc(s.claims, func(c *claim) bool { return c.isOver && c.acknowledged != nil })
	if i < 0 {
		return
	}
	c := s.claims[i]
	m := c.acknowledged
	c.acknowledged = nil
	s.submit(keyed(s.report(c.executionID, func(change *engine.Change, e *engine.Execution) error {
		return enginetest.Error(change.ReturnMessage(e, m.ID))
	})).then(func(id.ID) {
		retry := s.Retry(c.executionID)
		if retry != nil && retry.ChecksOnly { // which has no agent to give it to
			retry = nil
		}
		if retry == nil || !retry.Claimed() {
			c.topic.owe(m.Body)
		}
		if retry != nil && !retry.Claimed() && !retry.Finished() {
			s.returned[retry.ID] = append(s.returned[retry.ID], m.Body)
		}
	}))
}

func ask(s *simulation, c *claim) {
	in := engine.Question{Kind: "QUESTION", Prompt: "Which?", Actions: []engine.Choice{{Value: "a"}, {Value: "b"}}, IdempotencyKey: s.unique("key")}
	if s.oneIn(2) {
		in.ExpiresAt, in.DefaultAction = new(s.Now.Add(time.Minute)), pick(s, []*string{nil, new("b")})
	}
	s.submit(keyed(returning(s.Report, c.executionID, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) { return c.Ask(e, in) })))
}

func withdraw(s *simulation, c *claim) {
	if q := pick(s, s.PendingQuestions(c.executionID)); q != nil {
		s.submit(keyed(returning(s.Report, c.executionID, func(c *engine.Change, e *engine.Execution) (*engine.Intervention, error) { return c.Withdraw(e, q.ID) })))
	}
}

func reportUsage(s *simulation, c *claim) {
	totals := engine.Usage{InputTokens: s.random.Int64N(1500)}
	report := keyed(s.report(c.executionID, func(c *engine.Change, e *engine.Execution) error { return c.ReportUsage(e, totals) }))
	report.mayHalt = true
	s.submit(report)
}

func reportStall(s *simulation, c *claim) {
	in := engine.StallReport{Kind: pick(s, []engine.StallKind{engine.StallLoop, engine.StallSilence}), IdempotencyKey: s.unique("key")}
	s.submit(keyed(s.report(c.executionID, func(c *engine.Change, e *engine.Execution) error { return c.ReportStall(e, in) })))
}

func reportCheckpoint(s *simulation, c *claim) {
	if e := s.Execution(c.executionID); e == nil || e.IsLanding() { // which has no subtask
		return
	}
	key, diffs := s.unique("key"), map[engine.Span]id.ID{engine.OfSubtask: s.NewID(id.Diff)}
	s.submit(keyed(returning(s.Report, c.executionID, func(c *engine.Change, e *engine.Execution) (*engine.Checkpoint, error) {
		checkpoint, _, err := c.ReportCheckpoint(e, engine.NewCheckpoint{SubtaskID: e.SubtaskID, Ref: "ref", Diffs: diffs, ChangesFiles: true, Last: true, IdempotencyKey: key})
		return checkpoint, err
	})))
}

func reportConversation(s *simulation, c *claim) {
	in := engine.SessionReport{ExternalID: s.unique("conversation")}
	s.submit(s.report(c.executionID, func(c *engine.Change, e *engine.Execution) error { return enginetest.Error(c.ReportSession(e, in)) }))
}

func say(s *simulation, c *claim) {
	messages := []engine.BotMessage{{Kind: engine.TextMessage, Body: "Working.", IdempotencyKey: s.unique("key")}}
	s.submit(keyed(s.report(c.executionID, func(c *engine.Change, e *engine.Execution) error { return c.ReportMessages(e, messages) })))
}

func declinePause(s *simulation, c *claim) {
	key := s.unique("key")
	s.submit(keyed(s.report(c.executionID, func(c *engine.Change, e *engine.Execution) error { return c.DeclinePause(e, "it cannot halt", key) })))
}

func answerCall(s *simulation) {
	if executionID := pick(s, s.Called()); executionID != "" {
		s.answerFirstCall(executionID)
	}
}

// answerFirstCall posts a call to a webhook bot, which accepts it, refuses it or does not answer.
func (s *simulation) answerFirstCall(executionID id.ID) {
	call := s.Post(executionID)
	if call == nil {
		return
	}
	s.current().subject, s.current().name = executionID, "answer /"+string(call.Verb)
	var failure *engine.CallFailure
	switch {
	case s.isDraining:
	case s.oneIn(10) || call.Verb == engine.CallMessage && s.oneIn(2):
		s.current().name += " later"
		must(s.Delay(call, "no answer"))
		return
	case s.oneIn(8):
		s.current().name += " with an error"
		failure = pick(s, []*engine.CallFailure{{Unreachable: true}, {NotFound: true}, {Conflict: true}})
	}
	must(s.Answer(call, failure))
	if failure == nil && call.Verb == engine.CallExecute {
		s.addClaim(executionID)
	}
	if failure == nil && call.Verb == engine.CallMessage && !wasCutShort(s.Execution(executionID)) {
		s.topicOf[s.Execution(executionID).TaskID].settle(enginetest.Get[engine.Message](s.World, call.AboutID).Body)
	}
}
