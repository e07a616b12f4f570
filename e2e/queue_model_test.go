package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/errand/errand/internal/testkit/apptest"
)

// queueModel is a model of the queue's documented behaviour, which is compared with the real session. Every prompt
// has a unique text.
type queueModel struct {
	admin, bot *apptest.Client
	clock      *clockwork.FakeClock
	session    string
	prompts    int

	auto, everRan bool
	hold          string
	queue         []*modelPrompt // without the one that runs
	running       *modelPrompt
	execution     string
	claimed       bool
	attempt       int
	unread        []*modelPrompt
	// heard is every prompt that reached the agent, and completed every pretask that left the queue.
	heard, completed []string
}

type modelPrompt struct {
	id, text string
	// typed went straight to an execution, wasMessage was never read, and urgent runs whatever autoExecute says.
	typed, wasMessage, urgent bool
	// failed was started, and did not complete.
	failed bool
}

func (m *queueModel) newPrompt() *modelPrompt {
	m.prompts++
	return &modelPrompt{text: fmt.Sprint("prompt ", m.prompts)}
}

func (m *queueModel) run(p *modelPrompt) {
	m.running, m.claimed, m.attempt, m.everRan = p, false, 1, true
}

func (m *queueModel) runQueued(i int) {
	m.run(m.queue[i])
	m.queue = slices.Delete(m.queue, i, i+1)
}

func (m *queueModel) advance() {
	for i, p := range m.queue {
		if m.running == nil && (p.urgent || m.auto && m.hold == "" && m.everRan) {
			m.runQueued(i)
			return
		}
	}
}

func (m *queueModel) end(status string) {
	ended, completed := m.running, status == "COMPLETED"
	m.running = nil
	switch {
	case !completed:
		ended.typed, ended.failed = false, true
		m.queue = slices.Insert(m.queue, 0, ended)
	case !ended.typed:
		m.completed = append(m.completed, ended.text)
	}
	switch {
	case m.hold == "STOPPED" && len(m.queue) > 0:
	case !completed:
		m.hold = status
	case ended.typed && m.failed() < 0:
		m.hold = ""
	}
	// Unread messages are queued after earlier ones, unless the earlier ones are held and these are about to run.
	earlier := 0
	for len(m.unread) > 0 && earlier < len(m.queue) && m.queue[earlier].wasMessage && (m.queue[earlier].urgent || !completed || m.hold == "") {
		earlier++
	}
	for _, p := range slices.Concat(m.queue[:earlier], m.unread) {
		p.urgent = true
	}
	for _, p := range slices.Concat(m.queue, m.unread) {
		p.urgent = p.urgent && completed
	}
	m.queue, m.unread = slices.Insert(m.queue, earlier, m.unread...), nil
	m.advance()
}

// failed returns the index of the prompt that Retry and Skip act on, or -1.
func (m *queueModel) failed() int {
	return slices.IndexFunc(m.queue, func(p *modelPrompt) bool { return p.failed })
}

func (m *queueModel) claim() {
	if !m.claimed {
		m.bot.Do(claim, vars{"input": vars{"executionId": m.execution}})
		if m.claimed = true; m.attempt == 1 { // a retry continues its subtask
			m.heard = append(m.heard, m.running.text)
		}
	}
}

func (m *queueModel) finish(outcome string) {
	m.claim()
	for range 2 { // as after a lost reply
		m.bot.Do(finish, vars{"input": vars{"executionId": m.execution, "outcome": outcome}})
	}
	m.end(outcome)
}

func (m *queueModel) failRetryably() {
	m.claim()
	for range 2 {
		m.bot.Do(finish, failing(m.execution, vars{"retryable": true}))
	}
	if m.attempt == 3 {
		m.end("FAILED")
		return
	}
	m.attempt, m.claimed = m.attempt+1, false
	m.clock.Advance(time.Minute)
}

// twice repeats a call with one key.
func (m *queueModel) twice(send func(key string) *apptest.Reply) *apptest.Reply {
	m.prompts++
	send(fmt.Sprint(m.prompts))
	return send(fmt.Sprint(m.prompts))
}

func (m *queueModel) actions() map[string]func(*rapid.T) {
	whileRunning := func(action func()) func(*rapid.T) {
		return func(*rapid.T) {
			if m.running != nil {
				action()
			}
		}
	}
	onPending := func(action func(i int)) func(*rapid.T) {
		return func(t *rapid.T) {
			if len(m.queue) > 0 {
				action(rapid.IntRange(0, len(m.queue)-1).Draw(t, "pretask"))
			}
		}
	}
	add := func(*rapid.T) {
		p := m.newPrompt()
		m.twice(func(key string) *apptest.Reply {
			return m.admin.Try(addPretask, vars{"input": vars{"sessionId": m.session, "content": p.text, "idempotencyKey": key}})
		}).OK()
		m.queue = append(m.queue, p)
		m.advance()
	}
	typePrompt := func(*rapid.T) {
		p := m.newPrompt()
		sent := m.twice(func(key string) *apptest.Reply {
			return m.admin.Try(sendPrompt, vars{"id": m.session, "content": p.text, "key": key})
		}).OK()
		if p.typed = m.running == nil; p.typed {
			m.run(p)
		} else {
			p.id, p.wasMessage, m.unread = sent.Get("sendPrompt.message.id").String(), true, append(m.unread, p)
		}
	}
	complete := whileRunning(func() { m.finish("COMPLETED") })
	return map[string]func(*rapid.T){
		"": m.check,
		// Actions that advance a queue are drawn more often than those that hold it.
		"add": add, "add more": add, "type": typePrompt, "type more": typePrompt, "complete": complete, "complete more": complete,
		"fail":           whileRunning(func() { m.finish("FAILED") }),
		"fail and retry": whileRunning(m.failRetryably),
		"stop": whileRunning(func() {
			task := m.admin.Do(`query($id: ID!) { session(id: $id) { task { id } } }`, vars{"id": m.session}).Get("session.task.id").String()
			m.admin.Do(`mutation($id: ID!) { stopTask(id: $id) { task { id } } }`, vars{"id": task})
			m.end("STOPPED")
		}),
		"read a message": whileRunning(func() {
			if m.claim(); len(m.unread) > 0 {
				m.bot.Do(acknowledge, vars{"id": m.unread[0].id})
				m.heard, m.unread = append(m.heard, m.unread[0].text), m.unread[1:]
			}
		}),
		"edit": onPending(func(i int) {
			m.queue[i].text = m.newPrompt().text
			m.admin.Do(editPretask, vars{"id": m.queue[i].id, "content": m.queue[i].text})
		}),
		"delete": onPending(func(i int) {
			m.admin.Do(dropPretask, vars{"id": m.queue[i].id})
			m.queue = slices.Delete(m.queue, i, i+1)
		}),
		"skip": onPending(func(i int) {
			m.admin.Do(skipPretask, vars{"id": m.queue[i].id})
			m.completed = append(m.completed, m.queue[i].text)
			m.queue = slices.Delete(m.queue, i, i+1)
		}),
		"reorder": func(t *rapid.T) {
			named := rapid.Permutation(m.queue).Draw(t, "order")[:rapid.IntRange(0, len(m.queue)).Draw(t, "named")]
			ids := []string{}
			for _, p := range named {
				ids = append(ids, p.id)
			}
			m.admin.Do(reorder, vars{"id": m.session, "ids": ids})
			m.queue = slices.Concat(named, slices.DeleteFunc(m.queue, func(p *modelPrompt) bool { return slices.Contains(named, p) }))
		},
		"autoExecute": func(t *rapid.T) {
			if m.auto = rapid.Bool().Draw(t, "on"); m.auto {
				m.hold = ""
			}
			m.admin.Do(autoExecute, vars{"id": m.session, "on": m.auto})
			m.advance()
		},
		"retry": func(t *rapid.T) {
			reply := m.twice(func(key string) *apptest.Reply { return m.admin.Try(retryPrompt, vars{"id": m.session, "key": key}) })
			if m.running != nil || m.failed() < 0 {
				require.Equal(t, "CONFLICT", reply.Code())
				return
			}
			m.hold = ""
			m.runQueued(m.failed())
		},
		"skip the failed": func(t *rapid.T) {
			reply := m.twice(func(key string) *apptest.Reply { return m.admin.Try(skipPrompt, vars{"id": m.session, "key": key}) })
			i := m.failed()
			if i < 0 {
				require.Equal(t, "CONFLICT", reply.Code())
				return
			}
			m.completed = append(m.completed, m.queue[i].text)
			if m.queue = slices.Delete(m.queue, i, i+1); m.failed() < 0 {
				m.hold = ""
			}
			m.advance()
		},
		"next": func(t *rapid.T) {
			reply := m.twice(func(key string) *apptest.Reply { return m.admin.Try(runNext, vars{"id": m.session, "key": key}) })
			if m.running != nil || len(m.queue) == 0 && m.hold == "" {
				require.Equal(t, "CONFLICT", reply.Code())
			} else if m.hold = ""; len(m.queue) > 0 {
				m.runQueued(0)
			}
		},
	}
}

// check compares the session with the model, and learns the ids that the server gave.
func (m *queueModel) check(t *rapid.T) {
	s := m.admin.Do(`query($id: ID!) { session(id: $id) { holdReason pretasks { id content status } currentExecution { id prompt completedAt }
		subtasks(first: 200) { nodes { prompt } } completedPretasks(first: 200) { nodes { content } } } }`, vars{"id": m.session}).Get("session")
	pending, waiting := s.Get(`pretasks.#(status=="PENDING")#`), []string{}
	for i, p := range m.queue {
		p.id, waiting = pending.Get(fmt.Sprint(i, ".id")).String(), append(waiting, p.text)
	}
	require.Equal(t, waiting, texts(pending.Get("#.content")), "the queue")
	require.Equal(t, append([]string{}, m.heard...), texts(s.Get("subtasks.nodes.#.prompt")), "what the agent heard")
	require.Equal(t, append([]string{}, m.completed...), texts(s.Get("completedPretasks.nodes.#.content")), "what is completed")
	require.Equal(t, m.hold, s.Get("holdReason").String())

	current := s.Get("currentExecution")
	require.Equal(t, m.running != nil, current.IsObject() && current.Get("completedAt").Value() == nil, "whether it runs")
	if m.execution = current.Get("id").String(); m.running != nil {
		require.Equal(t, m.running.text, current.Get("prompt").String())
	}
}

func TestNoOrderOfActionsLosesRepeatsOrMisordersAPrompt(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, apptest.WithoutWorker)
	bots := 0
	rapid.Check(t, func(t *rapid.T) {
		bots++
		m := &queueModel{admin: s.Admin, clock: s.Clock, bot: s.NewBot(fmt.Sprint("bot ", bots)), auto: rapid.Bool().Draw(t, "auto")}
		m.session = m.admin.Do(openSession, vars{"input": vars{"botId": m.bot.ID, "autoExecute": m.auto}}).Get("openSession.session.id").String()
		t.Repeat(m.actions())
	})
}
