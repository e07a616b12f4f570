package simulation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

// topicInvariants hold for each topic after each step that touched it.
var topicInvariants = []func(*simulation, *topic){
	nothingIsLostOrDoubled,
	noQueueStalls,
	ifTask(statusAgreesWithEvents),
	ifTask(completedMeansComplete),
	ifTask(noOccurrenceIsLost),
	ifTask(noDeliveryIsLost),
	ifTask(everyWaitHasItsJob),
}

// writeInvariants hold for each record that a step wrote.
var writeInvariants = []func(*simulation, *engine.Effects, engine.Write){
	finishedExecutionsStay,
	claimsRespectLimits,
	capsHold,
	answersArriveOnce,
	feedbackBecomesOnePrompt,
	startsAfterItsDependencies,
	dependenciesHaveNoCycle,
}

// worldInvariants hold after each step.
var worldInvariants = []func(*simulation){
	webhookBotsGetOffers,
	noDependentWaitsUnseen,
}

func (s *simulation) check(step *step) {
	touched := []*topic{s.topicOf[step.subject]}
	for _, commit := range step.commits {
		for i := range commit.Events {
			if t := s.observe(&commit.Events[i]); !slices.Contains(touched, t) {
				touched = append(touched, t)
			}
		}
		for _, write := range commit.Writes {
			for _, check := range writeInvariants {
				check(s, commit, write)
			}
		}
	}
	if e := s.Execution(step.subject); e != nil && !slices.Contains(touched, s.topicOf[e.TaskID]) {
		touched = append(touched, s.topicOf[e.TaskID])
	}
	for _, t := range s.topics {
		if slices.Contains(touched, t) {
			for _, check := range topicInvariants {
				check(s, t)
			}
		}
	}
	for _, check := range worldInvariants {
		check(s)
	}
}

func ifTask(check func(*simulation, *topic, *engine.Task)) func(*simulation, *topic) {
	return func(s *simulation, t *topic) {
		if t.taskID != "" {
			check(s, t, s.Task(t.taskID))
		}
	}
}

// nothingIsLostOrDoubled checks that each prompt and message that is owed is in exactly one place from which it will reach an agent.
func nothingIsLostOrDoubled(s *simulation, t *topic) {
	held := make(map[string]int, len(t.owed))
	for _, session := range s.sessionsOf(t) {
		for _, p := range s.Queue(session.ID) {
			held[s.Text(p.ID)]++
		}
	}
	if e := s.Execution(t.unfinished); s.promptOf(e) != nil && e.PretaskID == "" {
		held[s.Text(s.promptOf(e).ID)]++
	}
	for _, messageID := range t.messages {
		if m := enginetest.Get[engine.Message](s.World, messageID); s.isOnItsWay(m) {
			held[m.Body]++
		}
	}
	maps.DeleteFunc(held, func(text string, _ int) bool { return isFeedback(text) })
	if maps.Equal(held, t.owed) {
		return
	}
	for _, text := range slices.Sorted(maps.Keys(t.owed)) {
		if held[text] < t.owed[text] {
			violate("lost: %q is owed %d times, and waits %d times", text, t.owed[text], held[text])
		}
	}
	violate("doubled: %v wait, but only %v are owed", held, t.owed)
}

// isOnItsWay reports whether a message will reach an agent without passing through a queue.
func (s *simulation) isOnItsWay(m *engine.Message) bool {
	if m.DeliveredAt != nil {
		retry := s.Execution(m.ReturnedToID)
		return retry != nil && !retry.Claimed() && !retry.Finished()
	}
	e := s.Execution(m.ExecutionID)
	if !e.Finished() {
		return true
	}
	// A message that has no answer yet keeps back those that were sent after it.
	first := enginetest.Get[engine.Message](s.World, s.UnansweredMessage(e.ID))
	return first != nil && first.DeliveredAt == nil && first.Position <= m.Position && !s.IsQueued(m.ID) && !wasCutShort(e)
}

// wasCutShort reports whether an execution's bot is told to stop, so that what it accepts from then on does not count.
func wasCutShort(e *engine.Execution) bool {
	return e.Status == engine.Stopped || e.Status == engine.TimedOut
}

// noQueueStalls checks that a queue stands still only for a reason that people can see.
func noQueueStalls(s *simulation, t *topic) {
	if t.unfinished != "" {
		return
	}
	for _, session := range s.sessionsOf(t) {
		isFree := session.AutoExecute && session.HoldReason == "" && session.CurrentExecutionID != "" && !session.InTerminal
		if session.HoldReason == engine.HeldByBusyTask || isFree && len(s.Queue(session.ID)) > 0 {
			violate("stalled: the task is idle, but %s waits with the hold %q", session.ID, session.HoldReason)
		}
	}
}

func statusAgreesWithEvents(s *simulation, t *topic, task *engine.Task) {
	want := engine.Upcoming
	if e := s.Execution(cmp.Or(t.unfinished, t.deciding)); e != nil {
		want = e.Status
	}
	if want == engine.Completed && (t.mustFail || t.mayFail && task.Status == engine.Failed) {
		want = engine.Failed
	}
	if task.Status != t.status || task.Status != want {
		violate("events: %s is %s, was announced as %s, and has an execution that is %s", task.ID, task.Status, t.status, want)
	}
	pending := len(s.PendingQuestions(t.unfinished))
	if pending != t.openQuestions || pending != task.OpenQuestions || task.Status != engine.Paused && (pending > 0) != (task.Status == engine.PendingAction) {
		violate("events: %s is %s with %d questions pending, %d counted and %d announced", task.ID, task.Status, pending, task.OpenQuestions, t.openQuestions)
	}
}

func completedMeansComplete(s *simulation, t *topic, task *engine.Task) {
	if task.Status == engine.Completed && !s.completed[t.deciding] {
		violate("completion: %s is COMPLETED, but no bot completed %s", task.ID, t.deciding)
	}
}

// noOccurrenceIsLost checks that an occurrence which has come was run, was skipped with an event, or still waits.
func noOccurrenceIsLost(s *simulation, t *topic, task *engine.Task) {
	if s.Bot(task.BotID).ArchivedAt != nil { // which turns the schedule off
		t.queuedRunAt = nil
		if task.LastOccurrence != nil && task.QueuedRunAt == nil {
			t.occurrences[task.LastOccurrence.Unix()] = true
		}
	}
	for _, at := range []*time.Time{task.LastOccurrence, t.queuedRunAt} {
		if at != nil && !t.occurrences[at.Unix()] && (task.QueuedRunAt == nil || !task.QueuedRunAt.Equal(*at)) {
			violate("occurrences: the one at %s was neither run nor skipped", at.Format(time.TimeOnly))
		}
	}
	if t.queuedRunAt = task.QueuedRunAt; t.queuedRunAt != nil && t.unfinished == "" {
		violate("occurrences: one waits for %s, which is idle", task.ID)
	}
}

func everyWaitHasItsJob(s *simulation, t *topic, task *engine.Task) {
	expect := func(needed bool, kind engine.JobKind, subject id.ID) {
		if needed && s.JobTime(kind, subject).IsZero() {
			violate("jobs: %s has no %s job", subject, kind)
		}
	}
	expect(task.ScheduleEnabled && task.Schedule.Recurs() || task.NextRunAt != nil, engine.OccurrenceJob, task.ID)
	e := s.Execution(t.unfinished)
	if e == nil {
		return
	}
	expect(e.DispatchedAt == nil && !e.AwaitsTasks(), engine.DispatchJob, e.ID)
	expect(e.DispatchedAt != nil && e.Claimable(), engine.UnclaimedJob, e.ID)
	expect(e.Claimed() && e.Status == engine.InProgress, engine.TimeoutJob, e.ID)
	expect(e.HaltReason == engine.HaltedByDailyCap, engine.CapResetJob, e.ID)
	expect(e.LeaseSeconds != 0, engine.LeaseJob, e.ID)
	for _, q := range s.PendingQuestions(e.ID) {
		expect(q.ExpiresAt != nil, engine.ExpireQuestionJob, q.ID)
	}
}

func finishedExecutionsStay(_ *simulation, _ *engine.Effects, write engine.Write) {
	before, _ := write.Before.(*engine.Execution)
	after, _ := write.After.(*engine.Execution)
	if before != nil && before.Finished() && (after.Status != before.Status || !after.CompletedAt.Equal(*before.CompletedAt) || after.Claimed() != before.Claimed()) {
		violate("finished: %s changed after its end, from %s to %s", before.ID, before.Status, after.Status)
	}
}

// claimsRespectLimits checks an execution that a bot has just been given against the bot's hold, its concurrency and its other work's folders.
func claimsRespectLimits(s *simulation, _ *engine.Effects, write engine.Write) {
	before, _ := write.Before.(*engine.Execution)
	e, _ := write.After.(*engine.Execution)
	if before == nil || isGiven(before) || !isGiven(e) {
		return
	}
	bot := s.Bot(e.BotID)
	if working := s.working(bot.ID); working > bot.MaxConcurrency || bot.HeldAt(s.Now) || before.NotBefore != nil && before.NotBefore.After(s.Now) {
		violate("limits: %s began too early, or as one of %d with a maxConcurrency of %d", e.ID, working, bot.MaxConcurrency)
	}
	if before.RunnerID != "" && before.RunnerID != e.RunnerID {
		violate("folders: %s left its runner for %q", e.ID, e.RunnerID)
	}
	for _, other := range s.Unfinished(bot.ID) {
		if other.ID != e.ID && other.Claimed() && !other.Worktree && !e.Worktree && e.RunnerID != "" && e.Project != "" &&
			other.RunnerID == e.RunnerID && other.Project == e.Project {
			violate("folders: %s and %s both run in %q", e.ID, other.ID, e.Project)
		}
	}
}

func isGiven(e *engine.Execution) bool { return e.Claimed() || e.OfferedAt != nil }

// working counts the executions that a bot's agents work on, or have been offered.
func (s *simulation) working(botID id.ID) (count int) {
	for _, e := range s.Unfinished(botID) {
		if isGiven(e) && e.Status == engine.InProgress || e.Claimed() && e.Status == engine.PendingAction && e.CannotHalt {
			count++
		}
	}
	return count
}

// answersArriveOnce checks that a question ends once, with the answer that a person gave, and that a webhook bot is told.
func answersArriveOnce(s *simulation, commit *engine.Effects, write engine.Write) {
	before, _ := write.Before.(*engine.Intervention)
	if before == nil {
		return
	}
	q := write.After.(*engine.Intervention)
	answer, answered := s.answers[q.ID]
	if before.Status != engine.QuestionPending || answered != (q.Status == engine.QuestionResolved) || answered && text.Of(q.Response.Action) != answer {
		violate("answers: %s went from %s to %s, and was answered with %q", q.ID, before.Status, q.Status, answer)
	}
	isCalled := slices.ContainsFunc(commit.Calls, func(call engine.Call) bool { return call.AboutID == q.ID })
	if s.Execution(q.ExecutionID).OfferedAt != nil && q.Kind != engine.BudgetQuestion && q.Kind != engine.LoopQuestion && !isCalled {
		violate("answers: the webhook bot is not told about %s", q.ID)
	}
}

func webhookBotsGetOffers(s *simulation) {
	for _, botID := range s.bots {
		bot := s.Bot(botID)
		if bot.Kind != engine.WebhookBot || !s.JobTime(engine.OfferJob, botID).IsZero() {
			continue
		}
		for _, e := range s.Unfinished(botID) {
			if e.Claimable() && e.DispatchedAt != nil && e.OfferedAt == nil && s.working(botID) < bot.MaxConcurrency {
				violate("jobs: %s waits for a webhook bot that has room, with no offer job", e.ID)
			}
		}
	}
}
