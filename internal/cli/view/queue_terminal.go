package view

import (
	"strconv"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// interruptedInTerminal explains a queue that is HeldInTerminal.
func interruptedInTerminal(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	next := q.ShownAs(q.Waiting()[0])
	p.Linef("\n%s %s.", p.Paint("The queue is held:", color.FgYellow, color.Bold), holdReasons[client.HoldReasonInterrupted])
	p.Table([][]string{
		{"  Next is", "prompt " + strconv.Itoa(next.Number) + ": " + next.Label()},
		{"  If it is done", hint("queue skip", strconv.Itoa(next.Number))},
		{"  To retry it", hint("queue retry")},
	})
}

// lostTerminalAdvice says what to do if a session's terminal is gone. It suggests resuming first, because releasing the
// session would requeue a prompt that has finished but that the hook has not reported yet.
func lostTerminalAdvice(p *term.Printer, s *client.Session, hint cmdutil.Hinter) {
	p.Linef("If the terminal is gone, resume it, so that its hook reports what was finished: claude --resume %s", term.ShellQuote(text.Of(s.ExternalId)))
	p.Linef("If you cannot: %s", hint("session release", s.Id))
}
