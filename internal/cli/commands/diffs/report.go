package diffs

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
)

// report prints changes. Standard output gets the diffs, and standard error the notes about them.
type report struct {
	*lookup.Selection
	out        *term.Printer
	stat, each bool
	excludes   []string
	byPath     bool
	printed    int
	// isAnnotated is whether blame or contextLines was asked for.
	isAnnotated, blame bool
	contextLines       int
}

// PrintEach prints to out what each of the session's prompts changed, as "errand diff --each" does.
func PrintEach(ctx context.Context, s *lookup.Selection, out *term.Printer) error {
	return (&report{Selection: s, out: out, each: true}).print(ctx, eachChange(s))
}

var colourings = []string{"auto", "always", "never"}

func diffPrinter(cmd *cobra.Command, when string) (*term.Printer, error) {
	p := term.Stdout(cmd)
	when, err := cmdutil.ParseEnum("color", when, colourings)
	if when != "auto" {
		p.Colours = when == "always"
	}
	return p, err
}

// wantsRawPatch reports whether the output goes to a program, which needs the patch's exact bytes.
func (r *report) wantsRawPatch() bool {
	return !r.stat && !r.isAnnotated && !r.out.Colours && !term.IsTerminal(r.out.Out)
}

// print prints the changes. It fails if a single change was requested and has no diff, so that a pipeline does not
// mistake that for an empty diff.
func (r *report) print(ctx context.Context, parts []change) (err error) {
	kept := []change{}
	for _, c := range parts {
		if c.Diff, err = lookup.ReadDiff(ctx, r.API, c.nodeID, r.excludes, cmdutil.WantsJSON(r.Cmd) && !r.stat); err != nil {
			return err
		}
		if c.Diff != nil {
			c.NoDiffReason = nil
		}
		if c.Diff != nil && r.blame {
			if c.Blame, err = lookup.ReadBlame(ctx, r.API, c.SessionID, c.Diff.Files); err != nil {
				return err
			}
		}
		if idle := c.Diff != nil && len(c.Diff.Files) == 0; idle && r.each && (r.byPath || c.Checkpoint != nil) {
			continue
		}
		if kept = append(kept, c); !cmdutil.WantsJSON(r.Cmd) {
			if err := r.printOne(ctx, &c); err != nil {
				return err
			}
		}
	}
	if r.each {
		return cmdutil.Show(r.Cmd, kept, func(*term.Printer) {
			if len(kept) == 0 {
				term.Stderr(r.Cmd).Linef("%s", term.Capitalize(r.noChangesText()))
			}
		})
	}
	if err := cmdutil.Show(r.Cmd, kept[0], func(*term.Printer) {}); err != nil || kept[0].Diff != nil {
		return err
	}
	return fmt.Errorf("%s has no diff: %s", kept[0].name, text.Of(kept[0].NoDiffReason))
}

func (r *report) printOne(ctx context.Context, c *change) error {
	if c.Diff == nil && !r.each {
		return nil
	}
	r.heading(c)
	notes := term.Stderr(r.Cmd)
	switch {
	case c.Diff == nil:
		notes.Linef("%s", notes.Faint(term.Capitalize(c.name)+" has no diff: "+text.Of(c.NoDiffReason)))
		return r.out.Err
	case len(c.Diff.Files) == 0 && r.wantsRawPatch():
		notes.Linef("%s", notes.Faint(term.Capitalize(c.name)+" has "+r.noChangesText()))
	case len(c.Diff.Files) == 0:
		r.out.Linef("%s", r.out.Faint(term.Capitalize(r.noChangesText())))
	case r.stat:
		view.FileStats(r.out, c.Diff)
	case r.isAnnotated:
		if err := r.annotated(ctx, c); err != nil {
			return err
		}
	default:
		if err := r.patch(ctx, c.Diff); err != nil {
			return err
		}
	}
	for _, omitted := range c.Diff.Omitted {
		notes.Linef("%s %s: %s", notes.Paint("Left out:", color.FgYellow), term.ShowControls(omitted.Path), omitted.Reason)
	}
	if c.nodeID == r.Session.Id && r.Session.DiffLacksChildren {
		notes.Linef("%s its child tasks' changes are not in this diff until its next prompt has run.", notes.Paint("Not whole:", color.FgYellow))
	} else if !c.IsDiffFinal {
		notes.Linef("%s the agent is still working on %s, or its runner was lost.", notes.Paint("Not final:", color.FgYellow), c.name)
	}
	return r.out.Err
}

func (r *report) noChangesText() string {
	if r.byPath {
		return "no changes at these paths."
	}
	return "no changes."
}

func (r *report) heading(c *change) {
	title := strings.TrimSuffix(term.Capitalize(c.name)+": "+c.label, ": ")
	switch {
	case r.wantsRawPatch() && r.each:
		r.out.Linef("# %s", title) // "git apply" ignores such a line.
	case !r.wantsRawPatch() && (c.Number != nil || c.Checkpoint != nil):
		if r.printed > 0 {
			r.out.Linef("")
		}
		r.out.Banner(title)
	}
	r.printed++
}

func (r *report) patch(ctx context.Context, d *lookup.Diff) error {
	if r.wantsRawPatch() {
		return r.API.DownloadPatch(ctx, d.PatchURL, r.out.Out)
	}
	patch, sink := io.Pipe()
	defer func() { _ = patch.Close() }()
	go func() { sink.CloseWithError(r.API.DownloadPatch(ctx, d.PatchURL, sink)) }()
	return view.Patch(r.out, patch)
}
