package check_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/history"
)

var nextSlot = noon.Add(time.Minute)

// kindsAfter changes the valid history, and returns the kinds of violation that it then has.
func kindsAfter(change func(*story)) (kinds []check.Kind) {
	s := newStory()
	change(s)
	for _, v := range check.Check(s.History, check.Floor{Executions: 4, Faults: 1}) {
		kinds = append(kinds, v.Kind)
	}
	return slices.Compact(kinds)
}

func TestWhatTheDocsAllowPasses(t *testing.T) {
	for name, change := range map[string]func(*story){
		"a carry-over":                            func(*story) {},
		"an unanswered write that is not there":   func(s *story) { s.write(history.AddPretask, "p2", history.Unknown) },
		"an unanswered write that is there":       func(s *story) { s.typed("hi", history.Unknown, 1) },
		"a second run after the runner died":      func(s *story) { s.ran("runner-1#2", "e3", "p1") },
		"a second run after a bot's lease lapsed": (*story).botRunsTwice,
		"a report that came after the end":        func(s *story) { s.conflict(history.Step, "late", "e2") },
		"a restart that a late prompt may have beaten": func(s *story) {
			s.write(history.AddPretask, "p2", history.Unknown)
			s.conflict(history.Restart, "t", "")
		},
		"one prompt that lost every lease": func(s *story) { s.execute("a", "RUNNER_LOST") },
		"a prompt that ran and failed":     func(s *story) { s.note(runner, s.execute("a", "AGENT_ERROR").ID, history.Began, "a") },
		"a slot that met a run": func(s *story) {
			s.turnOffAt(nextSlot.Add(time.Second))
			s.skipWhileRunning(nextSlot)
		},
		"a slot that the end of its schedule cancelled": func(s *story) {
			s.turnOffAt(nextSlot)
			s.skip(nextSlot, "CANCELLED")
		},
		"a second run that the agent asked for": func(s *story) {
			s.Ledger[4].Act = history.GaveUp
			s.ran(runner, "e3", "p1")
		},
		"a webhook that gets an event again": func(s *story) {
			s.Subscribers[0].MayRepeat, s.Subscribers[0].Events = true, slices.Insert(s.Subscribers[0].Events, 1, s.Final.Log[0])
		},
		"a subscriber that sees only what it asked for": func(s *story) {
			s.Subscribers[0].Filter.Types, s.Subscribers[0].Events = []string{"PretaskCompleted"}, s.Final.Log[len(s.Final.Log)-1:]
		},
	} {
		assert.Empty(t, kindsAfter(change), name)
	}
}

func TestEachBreachIsFoundAsWhatItIs(t *testing.T) {
	seen := func(s *story) *[]history.Event { return &s.Subscribers[0].Events }
	skipped := func(reason string) func(*story) {
		return func(s *story) {
			s.turnOffAt(nextSlot.Add(30 * time.Second))
			s.skip(nextSlot, reason)
		}
	}
	for _, c := range []struct {
		name   string
		want   check.Kind
		change func(*story)
	}{
		{"an acknowledged write is missing", check.LostWrite, func(s *story) { s.write(history.AddPretask, "p2", history.Acknowledged) }},
		{"a write is there under another id", check.LostWrite, func(s *story) { s.Writes[1].Result = "other" }},
		{"both answers were acknowledged", check.LostWrite, func(s *story) { s.Writes[3].Outcome = history.Acknowledged }},
		{"a script's output is missing", check.LostWrite, func(s *story) { s.note(runner, "e2", history.Printed, "line") }},
		{"an unanswered write is there twice", check.DoubledWrite, func(s *story) {
			s.typed("hi", history.Unknown, 1)
			s.message("hi")
		}},
		{"two bots claimed one execution", check.DoubledWrite, func(s *story) {
			s.write(history.Claim, "e4", history.Acknowledged)
			s.write(history.Claim, "e4", history.Acknowledged)
		}},
		{"a refused write is there", check.PhantomWrite, func(s *story) { s.typed("hi", history.Refused, 1) }},
		{"a repeat got CONFLICT after its first try had committed", check.PhantomWrite, func(s *story) {
			w := &s.Writes[4]
			w.Outcome, w.Tries, w.Conflict, w.Execution, w.Ended = history.Unknown, 2, true, "e1", noon.Add(time.Second)
		}},
		{"a pretask was refused", check.Surprise, func(s *story) { s.conflict(history.AddPretask, "p2", "") }},
		{"a pretask's repeat was refused", check.Surprise, func(s *story) { s.Writes[1].Outcome, s.Writes[1].Conflict = history.Unknown, true }},
		{"an idle task could not be restarted", check.Surprise, func(s *story) { s.conflict(history.Restart, "t", "") }},
		{"a running execution refused a message", check.Surprise, func(s *story) {
			s.first.CompletedAt = nextSlot
			s.conflict(history.SendPrompt, "hi", "e1")
		}},
		{"nobody sent a message", check.PhantomWrite, func(s *story) { s.message("hi") }},
		{"a file has other bytes", check.DamagedFile, func(s *story) { s.first.Deliverables.Nodes[0].Digest = "xyz" }},
		{"a message reached no agent", check.LostPrompt, func(s *story) { s.typed("hi", history.Acknowledged, 0) }},
		{"an initial pretask never ran", check.LostPrompt, func(s *story) { s.Writes[0].Prompts = []string{"p0", "more"} }},
		{"a prompt completed with no agent", check.LostPrompt, func(s *story) { s.Ledger = slices.Delete(s.Ledger, 3, 5) }},
		{"a prompt used up its attempts with no agent", check.LostPrompt, func(s *story) { s.execute("a", "AGENT_ERROR") }},
		{"a prompt lost leases that it did not have", check.LostPrompt, func(s *story) {
			s.Leased = nil
			s.execute("a", "RUNNER_LOST")
		}},
		{"prompt after prompt lost every lease", check.LostPrompt, func(s *story) {
			for _, prompt := range []string{"a", "b", "c"} {
				s.execute(prompt, "RUNNER_LOST")
			}
		}},
		{"another runner ran a frozen one's prompt", check.DoubledPrompt, func(s *story) { s.ran("runner-2#2", "e3", "p1") }},
		{"a bot with no lease ran a prompt again", check.DoubledPrompt, func(s *story) {
			s.Leased = nil
			s.botRunsTwice()
		}},
		{"a message was heard twice", check.DoubledPrompt, func(s *story) { s.typed("hi", history.Acknowledged, 2) }},
		{"a living runner ran a prompt again", check.DoubledPrompt, func(s *story) { s.ran(runner, "e3", "p1") }},
		{"an execution was begun twice", check.DoubledPrompt, func(s *story) { s.ran("runner-2#1", "e2", "p1") }},
		{"a pretask overtook", check.OutOfOrder, func(s *story) { s.Ledger = slices.Concat(s.Ledger[3:], s.Ledger[:3]) }},
		{"a pretask began too soon", check.OutOfOrder, func(s *story) { s.Ledger[2], s.Ledger[3] = s.Ledger[3], s.Ledger[2] }},
		{"a typed prompt overtook, in a session that was held later", check.OutOfOrder, func(s *story) {
			a, b := s.execute("a", ""), s.execute("b", "")
			s.ran(runner, b.ID, "b")
			s.ran(runner, a.ID, "a")
			s.execute("c", "RUNNER_LOST")
		}},
		{"the agent got the answer that lost", check.WrongAnswer, func(s *story) { s.Ledger[1].Text = "no" }},
		{"a slot passed unnoticed", check.LostSlot, func(s *story) { s.Writes[6].Began = noon.Add(61 * time.Second) }},
		{"a slot both ran and was skipped", check.DoubledSlot, func(s *story) { s.skipWhileRunning(noon) }},
		{"an idle task skipped a slot as an overlap", check.LostSlot, skipped("OVERLAP")},
		{"a slot was cancelled while its schedule was on", check.LostSlot, skipped("CANCELLED")},
		{"a slot was skipped as missed", check.LostSlot, skipped("MISSED")},
		{"a slot ran before its time", check.DoubledSlot, func(s *story) { s.clocked.Executions[0].CreatedAt = noon.Add(-time.Second) }},
		{"a slot came after its schedule was turned off", check.DoubledSlot, func(s *story) { s.turnOffAt(noon.Add(-2 * time.Second)) }},
		{"the last change of status has no event", check.LostEvent, func(s *story) { s.task.Status = history.Failed }},
		{"an earlier change of status has no event", check.LostEvent, func(s *story) {
			s.Final.Log, *seen(s) = slices.Delete(s.Final.Log, 1, 2), slices.Delete(*seen(s), 1, 2)
		}},
		{"a change of status has two events", check.PhantomEvent, func(s *story) { s.change("t", "IN_PROGRESS", history.Completed) }},
		{"a change has no event", check.LostEvent, func(s *story) { s.Final.Log, *seen(s) = s.Final.Log[1:], (*seen(s))[1:] }},
		{"an event has no change", check.PhantomEvent, func(s *story) { s.emit(history.Event{Type: "TaskCreated", TaskID: "rolled back"}) }},
		{"a subscriber skipped", check.WrongStream, func(s *story) { *seen(s) = slices.Delete(*seen(s), 2, 3) }},
		{"a subscriber saw one twice", check.WrongStream, func(s *story) { *seen(s) = slices.Insert(*seen(s), 1, s.Final.Log[0]) }},
		{"the log lost what was seen", check.WrongStream, func(s *story) { *seen(s) = append(*seen(s), history.Event{Cursor: "999"}) }},
		{"a subscription fell silent", check.Stuck, func(s *story) { *seen(s) = (*seen(s))[:3] }},
		{"a queue stands still", check.Stuck, func(s *story) { s.Final.Sessions[0].Pretasks = []history.Pretask{{ID: "x", Content: "m"}} }},
		{"a client got INTERNAL", check.Surprise, func(s *story) { s.Surprises = []string{"INTERNAL"} }},
		{"a process panicked", check.Crash, func(s *story) { s.Crashes = []string{"server-1"} }},
		{"no fault took effect", check.Vacuous, func(s *story) { s.Faults = nil }},
		{"no fault touched a write", check.Vacuous, func(s *story) { s.Writes[1].Tries = 1 }},
		{"no subscriber stayed connected", check.Vacuous, func(s *story) { s.Subscribers[0].Stays = false }},
		{"no subscriber had anything to see", check.Vacuous, func(s *story) { s.Subscribers[0].Filter.Types, *seen(s) = []string{"None"}, nil }},
		{"nothing ran", check.Vacuous, func(s *story) { *s.History = history.History{Faults: s.Faults} }},
	} {
		assert.Equal(t, []check.Kind{c.want}, kindsAfter(c.change), c.name)
	}
}

func TestEachPartOfTheFloorCanFail(t *testing.T) {
	h := newStory().History
	assert.Empty(t, check.Check(h, check.Floor{Answers: 1, Files: 1, Slots: 1, Lapsed: 1, Resumptions: 1, Subscribers: 1}))
	for _, floor := range []check.Floor{{Answers: 2}, {Files: 2}, {Slots: 2}, {Lapsed: 2}, {Resumptions: 2}, {Subscribers: 2}} {
		if found := check.Check(h, floor); assert.Len(t, found, 1, "%+v", floor) {
			assert.Equal(t, check.Vacuous, found[0].Kind)
		}
	}
}

func TestAnExecutionThatNeverEndsIsStuck(t *testing.T) {
	assert.Contains(t, kindsAfter(func(s *story) { s.retry.Status = "IN_PROGRESS" }), check.Stuck)
}

func TestAPromptThatRunsAfterItCompletedIsDoubled(t *testing.T) {
	assert.Contains(t, kindsAfter(func(s *story) { s.lost.Status = history.Completed }), check.DoubledPrompt)
}
