package view

import (
	"strconv"
	"time"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// ExplainAfter is how long an execution may stay unclaimed before a command that waits for it says why.
const ExplainAfter = 2 * time.Second

// Wait is why no agent is on an execution. The zero value is no wait.
type Wait struct {
	reason string     // what follows "waiting for"
	Until  *time.Time // nil unless time alone ends it
	fix    string     // how to end it, if a command can help
}

func WaitFor(e *client.Execution, hint cmdutil.Hinter) Wait {
	if e == nil || e.WaitingFor == nil {
		return Wait{}
	}
	w, bot := Wait{Until: e.WaitingUntil}, e.Bot.Name
	switch *e.WaitingFor {
	case client.WaitReasonRunner:
		w.reason, w.fix = "a runner of "+bot+" to come online", `To start one, see "errand runner --help".`
		if runner := e.Session.Runner; runner != nil {
			w.reason = "the runner " + runner.Name + ", which holds its session, to come online"
			w.fix = "If it is gone for good: " + hint("session release", e.Session.Id)
		}
	case client.WaitReasonProject:
		w.reason, w.fix = "its project, which is in use or which no runner offers", "To see what is on offer: "+hint("bot list")
	case client.WaitReasonConcurrency:
		w.reason, w.fix = bot+" to finish other work", "To let it do more at once: "+hint("bot edit", cmdutil.BotArgument(e.Bot.Id, bot), "--max-concurrency N")
	case client.WaitReasonRetryDelay:
		w.reason = "attempt " + strconv.Itoa(e.Attempt)
	case client.WaitReasonQuota:
		w.reason, w.fix = "the quota of "+bot+" to be reset", "To try now: "+hint("bot release", cmdutil.BotArgument(e.Bot.Id, bot))
	default:
		w.reason = bot + " to claim it"
		// A runner that has died counts as online for a while yet.
		if runner := e.Session.Runner; runner != nil {
			w.reason, w.fix = "the runner "+runner.Name+", which holds its session, to claim it", "If that lasts, check that it is running."
		}
	}
	return w
}

// String is what follows "waiting for", with the wait's end and its mend.
func (w Wait) String() string {
	s := w.reason
	if w.Until != nil {
		s += ", until " + term.LocalTime(*w.Until)
	}
	if w.fix != "" {
		s += ". " + w.fix
	}
	return s
}

// WaitNote is the line that a list has under an execution that waits, and is empty for any other.
func WaitNote(e *client.Execution, hint cmdutil.Hinter) string {
	if w := WaitFor(e, hint); w.reason != "" {
		return "Waiting for " + w.String()
	}
	return ""
}

// IsDelayed reports whether an execution waits for more than the moment that a bot takes to claim it.
func IsDelayed(e *client.Execution) bool {
	return e != nil && e.WaitingFor != nil && *e.WaitingFor != client.WaitReasonBot
}

// WaitReporter tells each wait once: at once if its end is known, and otherwise when it has lasted, as most pass unnoticed.
type WaitReporter struct {
	View     *Execution
	key      string // the wait that was last seen
	since    time.Time
	reported bool
}

func (t *WaitReporter) Observe(w Wait) {
	key := w.reason
	if w.Until != nil {
		key += w.Until.String()
	}
	if key != t.key {
		t.key, t.since, t.reported = key, time.Now(), false
	}
	if key != "" && !t.reported && (w.Until != nil || time.Since(t.since) >= ExplainAfter/2) {
		t.reported = true
		t.View.Notice("waiting for " + w.String())
	}
}
