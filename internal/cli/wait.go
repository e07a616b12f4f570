package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/client"
)

// explainAfter is how long an execution may stay unclaimed before a command that waits for it says why.
const explainAfter = 2 * time.Second

// wait is why no agent is on an execution. The zero value is no wait.
type wait struct {
	reason string     // what follows "waiting for"
	until  *time.Time // nil unless time alone ends it
	mend   string     // how to end it, if a command can help
}

func waitOf(e *client.Execution, hint hinter) wait {
	if e == nil || e.WaitingFor == nil {
		return wait{}
	}
	w, bot := wait{until: e.WaitingUntil}, e.Bot.Name
	switch *e.WaitingFor {
	case client.WaitReasonRunner:
		w.reason, w.mend = "a runner of "+bot+" to come online", `To start one, see "errand runner --help".`
		if runner := e.Session.Runner; runner != nil {
			w.reason = "the runner " + runner.Name + ", which holds its session, to come online"
			w.mend = "If it is gone for good: " + hint("session release", e.Session.Id)
		}
	case client.WaitReasonProject:
		w.reason, w.mend = "its project, which is in use or which no runner offers", "To see what is on offer: "+hint("bot list")
	case client.WaitReasonConcurrency:
		w.reason, w.mend = bot+" to finish other work", "To let it do more at once: "+hint("bot edit", botWord(e.Bot.Id, bot), "--max-concurrency N")
	case client.WaitReasonRetryDelay:
		w.reason = "attempt " + strconv.Itoa(e.Attempt)
	case client.WaitReasonQuota:
		w.reason, w.mend = "the quota of "+bot+" to be reset", "To try now: "+hint("bot release", botWord(e.Bot.Id, bot))
	default:
		w.reason = bot + " to claim it"
		// A runner that has died counts as online for a while yet.
		if runner := e.Session.Runner; runner != nil {
			w.reason, w.mend = "the runner "+runner.Name+", which holds its session, to claim it", "If that lasts, check that it is running."
		}
	}
	return w
}

// botWord names a bot in a command that the user is to copy.
func botWord(id, name string) string {
	if strings.HasPrefix(name, "-") {
		return id
	}
	return quoted(name)
}

// String is what follows "waiting for", with the wait's end and its mend.
func (w wait) String() string {
	s := w.reason
	if w.until != nil {
		s += ", until " + localMoment(*w.until)
	}
	if w.mend != "" {
		s += ". " + w.mend
	}
	return s
}

// waitNote is the line that a list has under an execution that waits, and is empty for any other.
func waitNote(e *client.Execution, hint hinter) string {
	if w := waitOf(e, hint); w.reason != "" {
		return "Waiting for " + w.String()
	}
	return ""
}

// isHeldUp reports whether an execution waits for more than the moment that a bot takes to claim it.
func isHeldUp(e *client.Execution) bool {
	return e != nil && e.WaitingFor != nil && *e.WaitingFor != client.WaitReasonBot
}

// waitTeller tells each wait once: at once if its end is known, and otherwise when it has lasted, as most pass unnoticed.
type waitTeller struct {
	view  *view
	key   string // the wait that was last seen
	since time.Time
	told  bool
}

func (t *waitTeller) see(w wait) {
	key := w.reason
	if w.until != nil {
		key += w.until.String()
	}
	if key != t.key {
		t.key, t.since, t.told = key, time.Now(), false
	}
	if key != "" && !t.told && (w.until != nil || time.Since(t.since) >= explainAfter/2) {
		t.told = true
		t.view.notice("waiting for " + w.String())
	}
}
