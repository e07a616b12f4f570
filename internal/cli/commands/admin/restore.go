package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/server/backup"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// NewRestore returns the "errand restore" command.
func NewRestore() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "restore FILE",
		Short: "Make a data folder from a backup, with any version of PostgreSQL",
		Long: `Fills an empty data folder from a file that "errand backup" wrote. It never replaces existing data.
Tasks that were running at the time of the backup may have gone on since. They are stopped, so that no prompt runs twice,
and each waits for "errand queue retry" or "errand queue skip".`,
		Example: "  errand restore errand-2030-01-31-220000.zip --data-dir ~/errand",
		Args:    cmdutil.ArgCount(1, 1),
	})
	cmdutil.AddDataDirFlag(cmd, `the data folder to create, for "errand up"`)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := cmdutil.DataDirOf(cmd)
		if err != nil {
			return err
		}
		file, err := os.Open(args[0])
		if err != nil {
			return fmt.Errorf("cannot read the backup: %w", err)
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		r, err := backup.NewReader(file, info.Size())
		if err != nil {
			return fmt.Errorf("cannot restore %q: %w", args[0], err)
		}
		stopped, err := restore(cmd.Context(), r, dir)
		if err != nil {
			return err
		}
		result := map[string]any{"dataDir": dir, "createdAt": r.CreatedAt(), "stoppedTaskIds": append([]id.ID{}, stopped...)}
		return cmdutil.Show(cmd, result, func(p *term.Printer) {
			p.Linef("Restored the backup of %s to %s. Start it with \"errand up\", and your usual flags.", term.LocalTime(r.CreatedAt()), dir)
			if len(stopped) > 0 {
				p.Linef("Stopped the %s that had not finished then, so that no prompt runs twice. Look at each, and retry or skip its prompt:", term.Plural(len(stopped), "task"))
			}
			for _, taskID := range stopped {
				p.Linef("  errand queue %s", taskID)
			}
		})
	}
	return cmd
}

// restore builds the new data in a folder of its own, and moves it into place once it is whole.
func restore(ctx context.Context, r *backup.Reader, dir cmdutil.DataDir) (stopped []id.ID, err error) {
	unlock, err := embedded.Lock(string(dir))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if dir.HasData() {
		return nil, fmt.Errorf("%q has data already; move that folder away, or pass another --data-dir", dir)
	}
	staging := dir.Path(cmdutil.RestoreFolder)
	if err := errors.Join(os.RemoveAll(staging), dir.HideFromGit(ctx)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	if stopped, err = restoreDatabase(ctx, r, staging); err != nil {
		return nil, err
	}
	if err := r.ExtractFiles(ctx, staging); err != nil {
		return nil, errUnusableBackup(err)
	}
	return stopped, moveIntoPlace(staging, dir)
}

func errUnusableBackup(cause error) error {
	return fmt.Errorf("nothing was restored: %w; free some disk space if that is the cause, or else try another copy of the backup", cause)
}

func restoreDatabase(ctx context.Context, r *backup.Reader, dir string) (stopped []id.ID, err error) {
	postgres, err := embedded.StartPostgres(ctx, dir, embedded.PostgresOptions{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, postgres.Stop()) }()
	if err := r.LoadDatabase(ctx, postgres.URL()); err != nil {
		return nil, errUnusableBackup(err)
	}
	a, err := app.Open(ctx, app.Config{DatabaseURL: postgres.URL(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	defer a.Close()
	if _, err := a.Restored(ctx); err != nil {
		return nil, err
	}
	return a.StopUnfinished(ctx)
}

// moveIntoPlace moves the database last, so that no server finds it without its files.
func moveIntoPlace(staging string, dir cmdutil.DataDir) error {
	entries, err := os.ReadDir(staging)
	var names []string
	for _, entry := range entries {
		if !slices.Contains([]string{"lock", embedded.PostgresFolder}, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	// A start that failed may have left this folder, with no database in it.
	err = errors.Join(err, os.RemoveAll(dir.Path(embedded.PostgresFolder)))
	for _, name := range append(names, embedded.PostgresFolder) {
		if err == nil {
			err = os.Rename(filepath.Join(staging, name), dir.Path(name))
		}
	}
	atomicfile.SyncDir(string(dir))
	return err
}
