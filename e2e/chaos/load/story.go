package load

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// Projects are those that each runner must offer.
var Projects = []string{"a", "b"}

// story is what a simulated person does with one task. The seed determines all of it in advance.
//
// A prompt is a unique label, followed by keywords that tell the agent what to do.
type story struct {
	*Load
	title, project string
	bot            bot
	// initial are the task's own prompts, added are queued after it starts, and typed are sent ahead of the queue.
	initial, added, typed []string
	// afterwards is typed once the session is idle.
	afterwards                       string
	startsIn                         time.Duration
	pauses, stops, attaches, repeats bool
	// impatient means that the person does not resend a prompt that got no response.
	impatient bool

	taskID string
}

func (l *Load) invent(title string, random *rand.Rand) *story {
	percent := func(p int) bool { return random.IntN(100) < p }
	s := &story{Load: l, title: title, bot: l.leased}
	switch n := random.IntN(100); {
	case n < 20:
		s.bot, s.project = l.run, Projects[random.IntN(len(Projects))]
	case n < 35 && l.config.Webhooks:
		s.bot = l.pushed
	case n < 60:
		s.bot = l.unleased
	}
	count := 0
	prompts := func(n int) (list []string) {
		for range n {
			prompt := []string{fmt.Sprintf("%s.p%d", title, count)}
			for _, w := range words {
				if percent(w.percent) && (w.word != vanish || s.bot == l.leased) {
					prompt = append(prompt, w.word)
				}
			}
			count, list = count+1, append(list, strings.Join(prompt, " "))
		}
		return list
	}
	s.initial, s.added = prompts(1+random.IntN(3)), prompts(random.IntN(5))
	if percent(40) {
		s.typed = prompts(1 + random.IntN(2))
	}
	if percent(30) {
		s.afterwards = prompts(1)[0]
	}
	if percent(15) {
		s.startsIn = time.Duration(2+random.IntN(4)) * time.Second
	}
	s.pauses, s.stops, s.attaches, s.repeats, s.impatient = percent(15), percent(15), percent(30), percent(15), percent(30)
	return s
}

// size is the minimum number of executions that the story has if nothing goes wrong.
func (s *story) size() int { return len(s.initial) + len(s.added) }

func (s *story) play(ctx context.Context) {
	w := history.Write{Key: s.title, Prompts: s.initial}
	input := object{"start": true}
	if s.startsIn > 0 {
		w.At = time.Now().Add(s.startsIn).UTC().Truncate(time.Second)
		input = object{"schedule": object{"at": w.At}}
	}
	if s.project != "" {
		input["project"] = s.project
	}
	if s.taskID = s.createTask(ctx, s.bot, w, input); s.taskID == "" {
		return
	}
	now, ok := s.await(ctx, func(now latestExecution) bool { return now.ID != "" })
	if !ok {
		return
	}
	for _, prompt := range s.added {
		s.give(ctx, history.AddPretask, now.Session.ID, prompt, `mutation ($session: ID!, $text: String!) {
			addPretask(input: {sessionId: $session, content: $text, idempotencyKey: $text}) { pretask { made: id } } }`)
	}
	for _, prompt := range s.typed {
		s.sendMidRun(ctx, prompt)
	}
	if s.pauses {
		s.control(ctx, history.Pause)
	}
	if s.stops {
		s.control(ctx, history.Stop)
	}
	if s.driveToEnd(ctx) && s.afterwards != "" {
		s.give(ctx, history.SendPrompt, now.Session.ID, s.afterwards, sendPrompt)
	}
	// A webhook bot's finish does not wait for a message whose call has no answer. That runs once the call is repeated.
	for s.bot == s.pushed && s.hasPromptOnItsWay() && pause(ctx, time.Second) {
		s.driveToEnd(ctx)
	}
	if s.driveToEnd(ctx) && s.repeats && s.startsIn == 0 {
		s.write(ctx, history.Write{Op: history.Restart, Key: s.taskID}, request{
			token: s.config.Token, variables: object{"id": s.taskID},
			query: `mutation ($id: ID!) { restartTask(id: $id, idempotencyKey: "again") { task { id } } }`,
		})
		s.driveToEnd(ctx)
	}
}

// hasPromptOnItsWay reports whether a prompt that the person typed has yet to reach the agent.
func (s *story) hasPromptOnItsWay() (has bool) {
	s.recorder.With(func(h *history.History) {
		has = slices.ContainsFunc(h.Writes, func(w history.Write) bool {
			return w.Op == history.SendPrompt && w.Outcome == history.Acknowledged && strings.HasPrefix(w.Key, s.title+".") &&
				!slices.ContainsFunc(h.Ledger, func(e history.Entry) bool { return e.Text == w.Key })
		})
	})
	return has
}

// createTask returns the task's id, or "" if it may not have been made.
func (l *Load) createTask(ctx context.Context, b bot, w history.Write, input object) string {
	input["botId"], input["title"], input["idempotencyKey"] = b.id, w.Key, w.Key
	input["instructions"], input["initialPretasks"] = w.Prompts[0], w.Prompts[1:]
	r := request{
		token: l.config.Token, variables: object{"input": input},
		query: `mutation ($input: CreateTaskInput!) { createTask(input: $input) { task { made: id } } }`,
	}
	if w.Op = history.CreateTask; !w.At.IsZero() {
		r.refusals = []string{"INVALID_INPUT"} // its time may pass during an outage
	}
	return l.write(ctx, w, r).Result
}

func (l *Load) scheduleEveryMinute(ctx context.Context) {
	for i, overlap := range []string{"SKIP", "QUEUE", "SKIP", "QUEUE"} {
		title := fmt.Sprintf("m%d", i)
		w := history.Write{Key: title, Prompts: []string{title + ".p0 " + say}, EveryMinute: true}
		l.everyMinute = append(l.everyMinute, l.createTask(ctx, l.unleased, w, object{"schedule": object{"cron": "* * * * *", "overlap": overlap}}))
	}
}

const sendPrompt = `mutation ($session: ID!, $text: String!) {
	sendPrompt(sessionId: $session, content: $text, idempotencyKey: $text) { message { made: id } } }`

func (s *story) give(ctx context.Context, op history.Op, sessionID, prompt, query string) {
	s.write(ctx, history.Write{Op: op, Key: prompt, Target: sessionID}, request{
		token: s.config.Token, query: query, variables: object{"session": sessionID, "text": prompt}, impatient: s.impatient,
	})
}

// sendMidRun types a prompt into a session that is probably running, with or without a file.
func (s *story) sendMidRun(ctx context.Context, prompt string) {
	now, ok := s.await(ctx, anyhow)
	if !ok {
		return
	}
	if !s.attaches {
		s.give(ctx, history.SendPrompt, now.Session.ID, prompt, sendPrompt)
		return
	}
	s.write(ctx, history.Write{Op: history.SendPrompt, Key: prompt, Target: now.Session.ID, Execution: now.ID}, request{
		token: s.config.Token, variables: object{"id": now.ID, "text": prompt, "file": nil}, impatient: s.impatient,
		file: &upload{"file", s.title + ".txt", bytes.Repeat([]byte(prompt), 2000)},
		query: `mutation ($id: ID!, $text: String!, $file: Upload!) {
			sendMessage(input: {executionId: $id, body: $text, attachments: [$file], idempotencyKey: $text}) { message { made: id } } }`,
	})
}

// control pauses or stops the execution that is running.
func (s *story) control(ctx context.Context, op history.Op) {
	now, ok := s.await(ctx, anyhow)
	if !ok {
		return
	}
	w := history.Write{Op: op, Key: now.ID, Execution: now.ID}
	if op == history.Pause {
		w.Key = s.taskID
	}
	s.write(ctx, w, request{
		token: s.config.Token, variables: object{"id": s.taskID, "execution": now.ID},
		query: `mutation ($id: ID!, $execution: ID!) { ` + string(op) + `(id: $id, executionId: $execution) { task { id } } }`,
	})
	pause(ctx, 500*time.Millisecond)
}
