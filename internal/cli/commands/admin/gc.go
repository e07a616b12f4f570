package admin

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/doctor"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/local/claudehook"
	"github.com/errand/errand/internal/local/runner"
)

// gcResult is what "errand gc" prints. Scripts depend on its JSON.
type gcResult struct {
	FreedBytes int64        `json:"freedBytes"`
	Uses       []doctor.Use `json:"uses"`
	Notes      []string     `json:"notes"`
}

// NewGC returns the "errand gc" command.
func NewGC() *cobra.Command {
	const day, maxDays = 24 * time.Hour, 36500
	keep := runner.DefaultRetention
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "gc",
		Short: "Free disk space, and show what takes the rest",
		Long: fmt.Sprintf(`Frees the snapshots and worktrees of deleted tasks, the snapshots of prompts that are over %d days old, and worktrees
that have been idle for %d days. Branches and work that no commit holds always stay.
A runner does the same by itself. This does it now, whether or not the runner is running.`, keep.Snapshots/day, keep.Worktrees/day),
		Args: cmdutil.ArgCount(0, 0),
	})
	cmdutil.AddDataDirFlag(cmd, `the data folder of "errand up", or of a runner`)
	cmdutil.AddServerFlags(cmd, "a token with which to ask the server what was deleted, if the runner is stopped (default: the one in the data folder)")
	days := cmdutil.NumberFlag(cmd, "keep-days", 0, "keep snapshots and idle worktrees for only this many `days`; older prompts can then not be undone")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *days < 0 || *days > maxDays {
			return cmdutil.UsageErrorf("--keep-days: %d is not between 0 and %d", *days, maxDays)
		}
		if cmd.Flags().Changed("keep-days") {
			keep.Snapshots, keep.Worktrees = time.Duration(*days)*day, time.Duration(*days)*day
		}
		result, err := collectGarbage(cmd, keep)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, result, func(p *term.Printer) {
			p.Linef("Freed %s.\n", term.FormatBytes(result.FreedBytes))
			rows := [][]string{{"SIZE", "WHAT"}}
			for _, use := range result.Uses {
				rows = append(rows, []string{term.FormatBytes(use.Bytes), use.What})
			}
			p.Table(rows)
			for _, note := range result.Notes {
				p.Linef("\n%s", note)
			}
		})
	}
	return cmd
}

func collectGarbage(cmd *cobra.Command, keep runner.Retention) (gcResult, error) {
	ctx, result := cmd.Context(), gcResult{Notes: []string{}}
	dir, err := cmdutil.DataDirOf(cmd)
	if err != nil {
		return result, err
	}
	if _, err := os.ReadDir(string(dir)); err != nil {
		return result, fmt.Errorf("cannot read the data folder: %w; check --data-dir", err)
	}
	api, _ := cmdutil.Connect(cmd) // If there is no server, the notes say what could not be freed.
	before := doctor.DiskUse(ctx, string(dir))
	for _, folder := range dir.RunnerFolders() {
		notes, err := runner.Collect(ctx, folder, api, keep)
		if err != nil {
			return result, err
		}
		result.Notes = append(result.Notes, notes...)
	}
	if err := claudehook.Prune(ctx, string(dir), keep.Snapshots); err != nil {
		result.Notes = append(result.Notes, "Some of the terminals' old snapshots are kept: "+err.Error()+".")
	}
	waitForFileDeletions(ctx, dir)
	result.Uses = doctor.DiskUse(ctx, string(dir))
	for _, was := range before {
		now := result.Uses[slices.IndexFunc(result.Uses, func(use doctor.Use) bool { return use.What == was.What })]
		result.FreedBytes += max(was.Bytes-now.Bytes, 0)
	}
	return result, ctx.Err()
}

// waitForFileDeletions waits while the server's workers are deleting files from the data folder.
func waitForFileDeletions(ctx context.Context, dir cmdutil.DataDir) {
	const quiet = 2 * time.Second
	for last := doctor.FolderSize(ctx, dir.Path(cmdutil.FilesFolder)); last > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(quiet):
		}
		now := doctor.FolderSize(ctx, dir.Path(cmdutil.FilesFolder))
		if now >= last {
			return
		}
		last = now
	}
}
