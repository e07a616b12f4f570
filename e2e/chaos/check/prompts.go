package check

import (
	"slices"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
)

// turn identifies a prompt in a session. Each session of a task has the task's own prompts.
type turn struct{ session, prompt string }

// run is one time that an agent worked on a prompt.
type run struct {
	history.Entry
	// end is Ended, GaveUp, or empty if the agent was interrupted.
	end     history.Act
	printed string
}

// checkPrompts requires that each prompt was handled once: received as a message or run to completion. It counts runs
// in the agents' ledgers, so it does not rely on what the server reports.
func (c *checker) checkPrompts() {
	runs, heard := c.runs()
	attempts := map[turn][]*history.Execution{}
	for _, t := range c.Final.Tasks {
		for _, e := range t.Executions {
			key := turn{e.Session.ID, e.Prompt}
			attempts[key] = append(attempts[key], e)
		}
	}
	for key := range c.requiredPrompts() {
		if heard[key]+len(attempts[key]) == 0 {
			c.fail(LostPrompt, "%q never reached an agent in %s", key.prompt, key.session)
		}
	}
	for key, times := range heard {
		if times+len(attempts[key]) > 1 {
			c.fail(DoubledPrompt, "%q was heard %d times, and has %d executions", key.prompt, times, len(attempts[key]))
		}
	}
	for key, executions := range attempts {
		c.checkAttempts(c.owner[key.session], executions)
		c.checkRuns(executions, runs)
	}
	c.checkReached(attempts, runs)
}

// checkReached finds the prompts that used up their attempts without any agent starting them. Faults can cause that,
// by taking away each attempt's lease or runner between the claim and the start, but only for very few prompts.
func (c *checker) checkReached(attempts map[turn][]*history.Execution, runs map[string]*run) {
	var unlucky []string
	for key, executions := range attempts {
		switch {
		case executions[len(executions)-1].Status != history.Failed:
		case slices.ContainsFunc(executions, func(e *history.Execution) bool { return runs[e.ID] != nil }):
		case slices.ContainsFunc(executions, func(e *history.Execution) bool { return !c.lostLease(e) }):
			c.fail(LostPrompt, "%q used up its attempts in %s, and never reached an agent", key.prompt, key.session)
		default:
			unlucky = append(unlucky, key.prompt)
		}
	}
	if slices.Sort(unlucky); len(unlucky) > 2+len(attempts)/100 {
		c.fail(LostPrompt, "%d of %d prompts lost every lease before an agent began: %q", len(unlucky), len(attempts), unlucky)
	}
}

// lostLease reports whether an execution lapsed, and had a lease to lose.
func (c *checker) lostLease(e *history.Execution) bool {
	return lapsed(e) && !e.StartedAt.IsZero() && slices.Contains(c.Leased, c.owner[e.Session.ID].Bot.ID)
}

// requiredPrompts returns the prompts that must reach an agent: each task's own prompts in each of its sessions, and
// all that were added later.
func (c *checker) requiredPrompts() map[turn]bool {
	requiredPrompts := map[turn]bool{}
	for session, t := range c.owner {
		for _, prompt := range c.created[t.Title].Prompts {
			requiredPrompts[turn{session, prompt}] = true
		}
	}
	effects := c.effects()
	for _, w := range c.Writes {
		if (w.Op == history.AddPretask || w.Op == history.SendPrompt) && len(effects[name{w.Op, w.Key}]) > 0 {
			requiredPrompts[turn{w.Target, w.Key}] = true
		}
	}
	return requiredPrompts
}

// runs reads from the ledger the run that began under each execution, and how often each message was received.
func (c *checker) runs() (runs map[string]*run, heard map[turn]int) {
	runs, heard = map[string]*run{}, map[turn]int{}
	for _, entry := range c.Ledger {
		e, r := c.executions[entry.Execution], runs[entry.Execution]
		switch {
		case e == nil:
			c.fail(LostWrite, "%s worked on %s, which is not there", entry.Agent, entry.Execution)
		case entry.Act == history.Heard:
			heard[turn{e.Session.ID, entry.Text}]++
		case entry.Act == history.Began && r != nil:
			c.fail(DoubledPrompt, "%s was begun by %s and again by %s", e.ID, r.Agent, entry.Agent)
		case entry.Act == history.Began:
			if runs[e.ID] = (&run{Entry: entry}); entry.Text != e.Prompt {
				c.fail(LostPrompt, "%s has the prompt %q, and its agent got %q", e.ID, e.Prompt, entry.Text)
			}
		case r == nil:
		case entry.Act == history.Ended || entry.Act == history.GaveUp:
			r.end = entry.Act
		case entry.Act == history.Printed:
			r.printed = entry.Text
		}
	}
	return runs, heard
}

// checkAttempts checks the server's records of one prompt. A prompt gets another execution only as the retry of a
// failure, or as a pretask after it was stopped or ran out of attempts.
func (c *checker) checkAttempts(t *history.Task, executions []*history.Execution) {
	for i, e := range executions {
		var next *history.Execution
		if i+1 < len(executions) {
			next = executions[i+1]
		}
		// Every failure that this load can cause is retryable.
		switch retryDue := e.Status == history.Failed && e.Attempt < t.MaxAttempts; {
		case retryDue && (next == nil || next.RetryOf.ID != e.ID):
			c.fail(LostPrompt, "%s, which runs %q, failed with %s and was not retried", e.ID, e.Prompt, e.Error.Code)
		case retryDue:
		case next != nil && (e.Status == history.Completed || next.RetryOf.ID != "" || next.Pretask.ID == "" || e.Pretask.ID != "" && next.Pretask != e.Pretask):
			c.fail(DoubledPrompt, "%q got %s after %s, which is %s", e.Prompt, next.ID, e.ID, e.Status)
		case next == nil && e.Pretask.ID != "" && finished(e) && e.Status != history.Completed:
			c.fail(LostPrompt, "the pretask %q was left %s", e.Prompt, e.Status)
		}
	}
}

// checkRuns checks the agents' records of one prompt.
func (c *checker) checkRuns(executions []*history.Execution, runs map[string]*run) {
	var last *run // within the attempts at hand
	for _, e := range executions {
		if e.RetryOf.ID == "" {
			last = nil
		}
		if r := runs[e.ID]; r != nil {
			if last != nil && !c.mayRepeat(last, r) {
				c.fail(DoubledPrompt, "%s ran %q under %s, and again under %s", r.Agent, e.Prompt, last.Execution, e.ID)
			}
			last = r
		}
		switch {
		case e.Status != history.Completed:
		case last == nil || last.end != history.Ended || !last.ByRunner() && last.Execution != e.ID:
			c.fail(LostPrompt, "%s is completed, and no agent finished %q", e.ID, e.Prompt)
		case last.printed != "":
			if times := strings.Count(output(executions), last.printed); times != 1 {
				c.fail(map[bool]Kind{true: LostWrite, false: DoubledWrite}[times == 0], "the line %q is in the output %d times", last.printed, times)
			}
		}
	}
}

// mayRepeat reports whether a retry may start the agent again after a run. A runner whose process survived must
// instead carry its work over to the retry, however long it was frozen or disconnected. The load's own bots cannot do
// that once their lease has expired.
func (c *checker) mayRepeat(before, after *run) bool {
	switch {
	case before.end == history.GaveUp:
		return true
	case before.ByRunner():
		// The load never releases a session, so it stays with its runner, which restarts only after its previous
		// process has ended.
		runner, life := before.Life()
		nextRunner, nextLife := after.Life()
		return nextRunner == runner && nextLife > life
	}
	return c.lostLease(c.executions[before.Execution])
}

func output(executions []*history.Execution) string {
	var all strings.Builder
	for _, e := range executions {
		for _, m := range e.Messages.Nodes {
			if m.Kind == "LOG" {
				all.WriteString(m.Body)
			}
		}
	}
	return all.String()
}

// checkAnswers requires that an agent received the winning answer, to a question of its own, and that no run was
// answered twice. checkWrites already ensures that only one answer won.
func (c *checker) checkAnswers() {
	answers, began := map[string][]string{}, map[string]int{}
	for _, e := range c.executions {
		for _, q := range e.Interventions.Nodes {
			if q.Status == history.Resolved {
				answers[c.firstAttempt(e)] = append(answers[c.firstAttempt(e)], q.Response.Message)
			}
		}
	}
	for _, entry := range c.Ledger {
		e := c.executions[entry.Execution]
		switch {
		case e == nil:
		case entry.Act == history.Began:
			began[c.firstAttempt(e)]++
		case entry.Act == history.Got && !slices.Contains(answers[c.firstAttempt(e)], entry.Text):
			c.fail(WrongAnswer, "the agent of %s got %q, and the answers are %q", e.ID, entry.Text, answers[c.firstAttempt(e)])
		}
	}
	for id, given := range answers {
		if len(given) > began[id] {
			c.fail(WrongAnswer, "%s and its retries had %d runs, and people had to answer %d times", id, began[id], len(given))
		}
	}
}
