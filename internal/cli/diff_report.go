package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
)

// diffReport prints changes. Standard output gets the diffs, and standard error the notes about them.
type diffReport struct {
	*chosen
	out        *printer
	stat, each bool
	excludes   []string
	byPath     bool
	printed    int
}

var colourings = []string{"auto", "always", "never"}

func diffPrinter(cmd *cobra.Command, when string) (*printer, error) {
	p := stdout(cmd)
	when, err := parseEnum("color", when, colourings)
	if when != "auto" {
		p.colours = when == "always"
	}
	return p, err
}

// exact reports whether a program is reading, which must get the patch's own bytes.
func (r *diffReport) exact() bool { return !r.stat && !r.out.colours && !isTerminal(r.out.w) }

// print fails if the one change that was asked for has no diff, so that a pipe does not take that for no changes.
func (r *diffReport) print(ctx context.Context, parts []change) (err error) {
	kept := []change{}
	for _, c := range parts {
		if c.Diff, err = readDiff(ctx, r.api, c.nodeID, r.excludes, wantsJSON(r.cmd) && !r.stat); err != nil {
			return err
		}
		if c.Diff != nil {
			c.NoDiffReason = nil
		}
		if idle := c.Diff != nil && len(c.Diff.Files) == 0; idle && r.each && (r.byPath || c.Checkpoint != nil) {
			continue
		}
		if kept = append(kept, c); !wantsJSON(r.cmd) {
			if err := r.printOne(ctx, &c); err != nil {
				return err
			}
		}
	}
	if r.each {
		return show(r.cmd, kept, func(*printer) {
			if len(kept) == 0 {
				stderr(r.cmd).linef("%s", capital(r.nothing()))
			}
		})
	}
	if err := show(r.cmd, kept[0], func(*printer) {}); err != nil || kept[0].Diff != nil {
		return err
	}
	return fmt.Errorf("%s has no diff: %s", kept[0].name, text.Of(kept[0].NoDiffReason))
}

func (r *diffReport) printOne(ctx context.Context, c *change) error {
	if c.Diff == nil && !r.each {
		return nil
	}
	r.heading(c)
	notes := stderr(r.cmd)
	switch {
	case c.Diff == nil:
		notes.linef("%s", notes.faint(capital(c.name)+" has no diff: "+text.Of(c.NoDiffReason)))
		return r.out.err
	case len(c.Diff.Files) == 0 && r.exact():
		notes.linef("%s", notes.faint(capital(c.name)+" has "+r.nothing()))
	case len(c.Diff.Files) == 0:
		r.out.linef("%s", r.out.faint(capital(r.nothing())))
	case r.stat:
		r.out.fileStats(c.Diff)
	default:
		if err := r.patch(ctx, c.Diff); err != nil {
			return err
		}
	}
	for _, omitted := range c.Diff.Omitted {
		notes.linef("%s %s: %s", notes.paint("Left out:", color.FgYellow), visible(omitted.Path), omitted.Reason)
	}
	if !c.IsDiffFinal {
		notes.linef("%s the agent is still working on %s, or its runner was lost.", notes.paint("Not final:", color.FgYellow), c.name)
	}
	return r.out.err
}

func (r *diffReport) nothing() string {
	if r.byPath {
		return "no changes at these paths."
	}
	return "no changes."
}

func (r *diffReport) heading(c *change) {
	title := strings.TrimSuffix(capital(c.name)+": "+c.label, ": ")
	switch {
	case r.exact() && r.each:
		r.out.linef("# %s", title) // "git apply" passes over such a line.
	case !r.exact() && (c.Number != nil || c.Checkpoint != nil):
		if r.printed > 0 {
			r.out.linef("")
		}
		r.out.banner(title)
	}
	r.printed++
}

func (r *diffReport) patch(ctx context.Context, d *diff) error {
	if r.exact() {
		return r.api.DownloadPatch(ctx, d.PatchURL, r.out.w)
	}
	patch, sink := io.Pipe()
	defer func() { _ = patch.Close() }()
	go func() { sink.CloseWithError(r.api.DownloadPatch(ctx, d.PatchURL, sink)) }()
	return r.out.patch(patch)
}
