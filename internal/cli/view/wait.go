package view

import (
	"strconv"
	"time"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// ExplainAfter is how long an execution may stay unclaimed before a waiting command prints the reason.
const ExplainAfter = 2 * time.Second

// Wait is the reason why no agent is working on an execution. The zero value means that it is not waiting.
type Wait struct {
	reason string     // what follows "waiting for"
	Until  *time.Time // when the wait ends, if that is a known time
	fix    string     // what the user can do about it, if anything
}

// WaitFor returns what an execution is waiting for. e may be nil.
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
	case client.WaitReasonDailyCap:
		w.reason, w.fix = "a daily cap to be reset", "To see the caps, and how to raise one: "+hint("cap")
	case client.WaitReasonDependency:
		w.reason = "the tasks that it comes after"
	case client.WaitReasonChildren:
		w.reason, w.fix = "its child tasks", "To see them: "+hint("task show")
	case client.WaitReasonReview:
		w.reason = "its reviewer"
	default:
		w.reason = bot + " to claim it"
		// A runner that has died still counts as online for a while.
		if runner := e.Session.Runner; runner != nil {
			w.reason, w.fix = "the runner "+runner.Name+", which holds its session, to claim it", "If that lasts, check that it is running."
		}
	}
	return w
}

// String returns the text that follows "waiting for": the reason, the end time and the fix.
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

// WaitNote returns the line to print under a waiting execution in a list, or "" if it is not waiting.
func WaitNote(e *client.Execution, hint cmdutil.Hinter) string {
	if w := WaitFor(e, hint); w.reason != "" {
		return "Waiting for " + w.String()
	}
	return ""
}

// IsDelayed reports whether an execution is waiting for something other than the normal short delay before a claim.
func IsDelayed(e *client.Execution) bool {
	return e != nil && e.WaitingFor != nil && *e.WaitingFor != client.WaitReasonBot
}

// WaitReporter prints each wait once. It prints one with a known end immediately, and any other only after it has
// lasted a while, since most are too short to matter.
type WaitReporter struct {
	View     *Execution
	key      string // identifies the wait that was last seen
	since    time.Time
	reported bool
}

// Observe takes the current wait, and prints it if it is due.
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
