package view

import (
	"time"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// checkStyle returns a check's symbol and colour, and the words for what is unusual about it, if anything.
func checkStyle(k *client.Check) (mark string, colour color.Attribute, remark string) {
	switch {
	case k.Status == client.CheckStatusPassed && k.IsFlaky:
		return "✓", color.FgYellow, "flaky"
	case k.Status == client.CheckStatusPassed:
		return "✓", color.FgGreen, ""
	case k.Status == client.CheckStatusFailed && k.WasFailing:
		return "!", color.FgYellow, "already failing"
	case k.Status == client.CheckStatusFailed:
		return "✗", color.FgRed, ""
	case k.Status == client.CheckStatusError:
		return "✗", color.FgRed, "could not run"
	case k.Status == client.CheckStatusRunning:
		return "●", color.FgCyan, ""
	}
	return "○", color.Faint, ""
}

// checkNote returns a check in a few words for a prompt's row, such as "✓ test (flaky)".
func checkNote(p *term.Printer, k *client.Check) term.Styled {
	mark, colour, remark := checkStyle(k)
	if remark != "" {
		remark = " (" + remark + ")"
	}
	return p.Paint(mark+" "+term.Fit(k.Name, 24)+remark, colour)
}

// Checks prints those of an execution's checks that have started, once for each status. outputs has the output of those
// that failed, by name.
func (v *Execution) Checks(executionID string, checks []client.Check, outputs map[string]string) {
	for _, k := range checks {
		if k.Status == client.CheckStatusPending || k.Status == client.CheckStatusSkipped || !v.firstTime(executionID+string(k.Status)+" "+k.Name) {
			continue
		}
		mark, colour, remark := checkStyle(&k)
		what := term.EnumText(k.Status)
		switch {
		case k.Status == client.CheckStatusRunning:
			what = "is running"
		case k.Status == client.CheckStatusError:
			what = remark
		case k.IsFlaky:
			what = "passed on its second try, so it is flaky"
		case remark != "":
			what = "failed, and was already failing before this prompt"
		}
		var detail term.Styled
		if k.Status == client.CheckStatusRunning && k.Command != nil {
			detail = v.Faint("  " + term.Shorten(*k.Command, 50))
		} else if k.DurationMillis != nil {
			detail = v.Faint("  " + (time.Duration(*k.DurationMillis) * time.Millisecond).Round(100*time.Millisecond).String())
		}
		v.Linef("%s The check %s %s%s", v.Paint(mark, colour), v.Bold(k.Name), what, detail)
		if v.Brief {
			printOutputExcerpt(v.Printer, "  ", outputs[k.Name])
		} else {
			v.Block(v.Faint("  │ "), outputs[k.Name])
		}
	}
}

// ChangedTests warns that a fix edited or deleted these tests.
func (v *Execution) ChangedTests(paths []string) {
	if len(paths) > 0 {
		v.Linef("%s The fix edited or deleted tests:", v.Paint("!", color.FgYellow))
	}
	for _, path := range paths {
		v.Verbatim("  ", path)
	}
}

// PromptInFull prints a prompt's whole text and, if it has run, its reply, its checks and its follow-ups.
func PromptInFull(p *term.Printer, q *lookup.Queue, d *lookup.PromptDetails, hint cmdutil.Hinter) {
	if p.Block("", d.Text); d.SubtaskID == nil {
		return
	}
	for _, part := range [][2]string{{"Reply", text.Of(d.Reply)}, {"Error", text.Of(d.Error)}} {
		if part[1] != "" {
			p.Linef("\n%s", p.Bold(part[0]))
			p.Block(p.Faint("  │ "), part[1])
		}
	}
	p.Linef("\n%s", p.Bold("Result"))
	v := NewExecution(p)
	v.Checks("", d.Checks, d.CheckOutputs)
	v.ChangedTests(d.ChangedTests)
	PromptList(p, q, []lookup.Work{q.WorkOf(&d.Prompt)})
	if d.HasResult(client.PromptResultUndone) {
		warnOfRollback(p, q, &d.Prompt, hint)
	}
}
