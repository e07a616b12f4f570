// Package imports has the import command, which reads conversations that took place outside Errand.
package imports

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history/cline"
	"github.com/errand/errand/internal/local/history/importer"
	"github.com/errand/errand/internal/local/history/transcript"
)

// NewImport returns the "errand import" command.
func NewImport() *cobra.Command {
	return cmdutil.Group("import", "Bring in conversations that took place outside Errand",
		newImportOf(&cobra.Command{
			Use:   "cline [PATH]...",
			Short: "Import the tasks of Cline, Roo Code and Kilo Code",
			Long: `Makes a session of each task, with its prompts, replies, usage, checkpoints and diffs. It only reads their files.
PATH is a store, a task's folder or one of its files. Without it, it looks where editors and Cline's CLI keep them.
Kilo Code is imported before version 7, whose database is not read. Importing again sends only what is new.`,
			Example: "  errand import cline\n  errand prompts src/login.go",
		}, finder{
			find: cline.Find, stores: func() []string { return cline.Stores(os.Getenv, runtime.GOOS) },
			storesDescription: "the globalStorage of VS Code and its relatives, and in $CLINE_DATA_DIR, $CLINE_DIR/data or ~/.cline/data",
		}),
		newImportOf(&cobra.Command{
			Use:   "claude [PATH]...",
			Short: "Import Claude Code's transcripts",
			Long: `Makes a session of each conversation, with its prompts, replies and usage. It only reads their files.
PATH is a transcript, or a folder of them. Without it, it looks where Claude Code keeps them.
Importing again sends only what is new. To continue a conversation, give it a bot with "errand session open".`,
			Example: "  errand import claude\n  errand session list --source claude-code",
		}, finder{
			find: transcript.Find, stores: func() []string { return transcript.Stores(os.Getenv) },
			storesDescription: "the projects folder of $CLAUDE_CONFIG_DIR or ~/.claude",
		}),
	)
}

func newImportOf(cmd *cobra.Command, f finder) *cobra.Command {
	cmd.Args = cmdutil.ArgCount(0, -1)
	watch := cmd.Flags().Bool("watch", false, "go on until interrupted, and import whatever changes")
	interval := cmdutil.DurationFlag(cmd, "interval", 2*time.Second, "how long --watch waits between its looks")
	recheck := cmd.Flags().Bool("recheck", false, "also read what has not changed, as after fixing the cause of a warning")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) (err error) {
		if *interval <= 0 {
			return cmdutil.UsageErrorf("--interval: %s is no time at all; try 2s", *interval)
		}
		if f.paths, err = existingPaths(args); err != nil {
			return err
		}
		run := &importRun{cmd: cmd, api: api, finder: f, notes: term.Stderr(cmd), recheck: *recheck}
		if *watch {
			return run.watch(cmd.Context(), *interval)
		}
		return run.once(cmd.Context())
	})
}

// importRun is one invocation of an import command.
type importRun struct {
	cmd *cobra.Command
	api *client.Client
	finder
	notes   *term.Printer
	recheck bool
	// notesMu guards notes while conversations are being imported.
	notesMu sync.Mutex
}

func (r *importRun) once(ctx context.Context) error {
	found := r.search()
	r.printSearch(r.notes, found)
	results, err := r.importAll(ctx, found)
	if err != nil {
		if len(results) > 0 {
			r.notes.Linef("It stopped after %d of %s. To go on from there, run it again.", len(results), term.Plural(len(found.entries), "conversation"))
		}
		return err
	}
	report := newImportReport(found.places, results)
	if err := cmdutil.Show(r.cmd, report, report.print); err != nil {
		return err
	}
	switch {
	case len(found.entries) == 0:
		return fmt.Errorf("found no conversation; name the folder that holds them: %s PATH", r.cmd.CommandPath())
	case report.allFailed():
		return errors.New("none of the conversations could be imported")
	}
	return nil
}

// importAll imports the conversations that were found. On a terminal it shows a progress counter.
func (r *importRun) importAll(ctx context.Context, found *searchResult) ([]importer.Result, error) {
	options := importer.Options{Recheck: r.recheck}
	if term.IsTerminal(r.notes.Out) {
		done := 0
		options.Progress = func(importer.Result) {
			done++
			r.notesMu.Lock()
			defer r.notesMu.Unlock()
			r.notes.ShowPrompt(r.notes.Faint(fmt.Sprintf("Importing: %d of %d", done, len(found.entries))))
		}
		defer r.notes.ClearPrompt()
	}
	return importer.Import(ctx, r.api, found.entries, options)
}
