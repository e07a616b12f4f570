package check

import (
	"slices"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
)

// name identifies a write.
type name struct {
	op  history.Op
	key string
}

// effect is something in the final state that a write caused.
type effect struct {
	id    string
	files []*history.File
}

// checkWrites compares each write with its effects: exactly one if it was acknowledged, none if it was refused, and
// otherwise at most one. Every effect must belong to a write.
func (c *checker) checkWrites() {
	effects, written := c.effects(), map[name]bool{}
	for _, w := range c.Writes {
		n := name{w.Op, w.Key}
		if written[n] {
			c.fail(DoubledWrite, "%s %s was granted to two callers", w.Op, w.Key)
		}
		written[n] = true
		switch found := effects[n]; {
		case len(found) > 1:
			c.fail(DoubledWrite, "%s %q, sent in %d tries, is there %d times", w.Op, w.Key, w.Tries, len(found))
		case len(found) == 0 && w.Outcome == history.Acknowledged:
			c.fail(LostWrite, "%s %q was acknowledged, and is not there", w.Op, w.Key)
		case len(found) == 0:
		case w.Outcome == history.Refused:
			c.fail(PhantomWrite, "%s %q was refused, and is there", w.Op, w.Key)
		case w.Result != "" && w.Result != found[0].id:
			c.fail(LostWrite, "%s %q was acknowledged as %s, and is there as %s", w.Op, w.Key, w.Result, found[0].id)
		case w.Digest != "" && (len(found[0].files) != 1 || found[0].files[0].Digest != w.Digest):
			c.fail(DamagedFile, "%s %q does not have the one file that was sent", w.Op, w.Key)
		}
	}
	// A runner claims, asks and finishes by itself, and most tasks never had a schedule.
	unrecorded := []history.Op{history.Claim, history.Ask, history.Finish, history.Unschedule}
	for n := range effects {
		if !written[n] && !slices.Contains(unrecorded, n.op) {
			c.fail(PhantomWrite, "%s %q is there, and nobody sent it", n.op, n.key)
		}
	}
}

type effects map[name][]effect

func (all effects) add(op history.Op, key, id string, files ...*history.File) {
	all[name{op, key}] = append(all[name{op, key}], effect{id, files})
}

func (c *checker) effects() effects {
	all := effects{}
	// own has the pretasks that did not come from addPretask: a task's initial pretasks, typed prompts that did not
	// complete, and messages that no agent read.
	own := map[string]bool{}
	for _, t := range c.Final.Tasks {
		all.add(history.CreateTask, t.Title, t.ID)
		if t.NextRunAt == nil {
			all.add(history.Unschedule, t.ID, t.ID)
		}
		for _, prompt := range c.created[t.Title].Prompts {
			own[prompt] = true
		}
		for _, e := range t.Executions {
			c.addEffects(all, t, e)
			if e.Trigger == "PROMPT" {
				own[e.Prompt] = true
			}
			for _, m := range e.Messages.Nodes {
				own[m.Pretask.ID] = true
			}
		}
	}
	for _, s := range c.Final.Sessions {
		for _, p := range slices.Concat(s.CompletedPretasks.Nodes, s.Pretasks) {
			if !own[p.ID] && !own[p.Content] {
				all.add(history.AddPretask, p.Content, p.ID)
			}
		}
	}
	// A pause has no key, so a try that arrives late may pause the task again.
	for _, e := range c.Final.Log {
		if e.Type == "TaskStatusChanged" && e.Status == "PAUSED" {
			all[name{history.Pause, e.TaskID}] = []effect{{id: e.TaskID}}
		}
	}
	return all
}

func (c *checker) addEffects(all effects, t *history.Task, e *history.Execution) {
	switch e.Trigger {
	case "RESTART":
		all.add(history.Restart, t.ID, e.ID)
	case "PROMPT":
		all.add(history.SendPrompt, e.Prompt, e.ID)
	}
	if e.Status == history.Stopped {
		all.add(history.Stop, e.ID, e.ID)
	}
	if !e.StartedAt.IsZero() {
		all.add(history.Claim, e.ID, e.ID)
	}
	if e.Summary != "" {
		all.add(history.Finish, e.Summary, e.ID)
	}
	for _, s := range e.Steps {
		// A runner copies its steps to the retry that carries its work over.
		if !c.hasStep(c.executions[e.RetryOf.ID], s.Title) {
			all.add(history.Step, s.Title, "")
		}
	}
	for _, m := range e.Messages.Nodes {
		switch {
		case m.Author.Type == "User":
			files := m.Attachments
			for _, other := range t.Executions {
				// The message's files belong to the prompt that it became.
				if len(files) == 0 && m.Pretask.ID != "" && other.Pretask == m.Pretask {
					files = other.Attachments
				}
			}
			all.add(history.SendPrompt, m.Body, m.ID, files...)
		case strings.HasPrefix(m.Body, string(history.Say)):
			all.add(history.Say, m.Body, m.ID)
		}
	}
	for _, q := range e.Interventions.Nodes {
		if all.add(history.Ask, q.Prompt, q.ID); q.Status == history.Resolved {
			all.add(history.Answer, q.Response.Message, q.ID)
		}
	}
	for _, f := range e.Deliverables.Nodes {
		all.add(history.Deliver, f.FileName, f.ID, f)
	}
}

// hasStep reports whether e or an attempt before it has a step.
func (c *checker) hasStep(e *history.Execution, title string) bool {
	for ; e != nil; e = c.executions[e.RetryOf.ID] {
		if slices.Contains(e.Steps, struct{ Title string }{title}) {
			return true
		}
	}
	return false
}
