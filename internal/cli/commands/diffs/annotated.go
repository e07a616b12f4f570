package diffs

import (
	"context"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/patchlines"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// patchContext is how many unchanged lines a patch has on each side of a change.
const patchContext = 3

// checkAnnotations refuses --blame and --context where they cannot apply.
func (r *report) checkAnnotations(namesPrompt bool) error {
	switch flags := r.Cmd.Flags(); {
	case r.blame && (namesPrompt || r.each || r.stat || flags.Changed("checkpoint")):
		return cmdutil.UsageErrorf("--blame shows the lines of the session's full diff, so it goes with none of NUMBER, --each, --checkpoint and --stat")
	case r.contextLines < 0:
		return cmdutil.UsageErrorf("--context: %d is less than 0", r.contextLines)
	case cmdutil.OnCommandLine(r.Cmd, "context") && (r.stat || cmdutil.WantsJSON(r.Cmd)):
		return cmdutil.UsageErrorf("--context is for reading the lines, so it goes with neither --stat nor --json")
	}
	return nil
}

// annotated prints a diff for reading, with numbered lines, the context that was asked for, and its blame if it has one.
func (r *report) annotated(ctx context.Context, c *change) error {
	var patch strings.Builder
	if err := r.API.DownloadPatch(ctx, c.Diff.PatchURL, &patch); err != nil {
		return err
	}
	view.BlameLegend(r.out, r.Queue, c.Blame)
	for _, file := range splitPatch(patch.String()) {
		if err := view.Patch(r.out, strings.NewReader(file.header)); err != nil {
			return err
		}
		lines, err := r.linesOf(ctx, c.Diff, &file)
		if err != nil {
			return err
		}
		path, _ := file.path()
		blame := slices.DeleteFunc(slices.Clone(c.Blame), func(b lookup.BlameRange) bool { return b.Path != path })
		for _, hunk := range hunksOf(lines, r.contextLines) {
			view.Hunk(r.out, hunk, blame)
		}
	}
	return r.out.Err
}

// linesOf returns the lines of a file's patch, with the rest of the file if more context is wanted and the runner can show it.
func (r *report) linesOf(ctx context.Context, d *lookup.Diff, file *filePatch) ([]patchlines.Line, error) {
	path, isOnBothSides := file.path()
	if r.contextLines <= patchContext || !isOnBothSides {
		return file.lines, nil
	}
	reply, err := client.GetFileText(ctx, r.API, r.Session.Id, d.ToRef, path)
	if client.Is(err, client.Conflict, client.InvalidInput) {
		notes := term.Stderr(r.Cmd)
		notes.Linef("%s %s: %s", notes.Paint("No more context:", color.FgYellow), term.ShowControls(path), err.Error())
		return file.lines, nil
	} else if err != nil {
		return nil, err
	}
	return withUnchangedLines(file.lines, reply.FileText), nil
}
