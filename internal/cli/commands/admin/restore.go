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
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/server/backup"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/server/task"
)

// NewRestore returns the "errand restore" command.
func NewRestore() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "restore FILE",
		Short: "Make a data folder from a backup, with any version of PostgreSQL",
		Long: `Fills an empty data folder from a file that "errand backup" wrote. It never replaces existing data.
The old server may have gone on working after the backup. So that no prompt runs twice, tasks that were unfinished
or followed a pull request are held in "errand inbox", and scheduled runs that fell due since are skipped.`,
		Example: "  errand restore errand-2030-01-31-220000.zip --data-dir ~/errand",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 {
				return cmdutil.UsageErrorf("%q is one argument too many; name the folder to restore into with --data-dir", args[1])
			}
			return cmdutil.ArgCount(1, 1)(cmd, args)
		},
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
		held, err := restore(cmd.Context(), r, dir)
		if err != nil {
			return err
		}
		result := map[string]any{"dataDir": dir, "createdAt": r.CreatedAt(), "held": append([]task.HeldTask{}, held...)}
		return cmdutil.Show(cmd, result, func(p *term.Printer) {
			p.Linef("Restored the backup of %s to %s. Start it with \"errand up\", and your usual flags.", term.LocalTime(r.CreatedAt()), dir)
			if len(held) > 0 {
				p.Linef("These tasks were unfinished, not yet due or following a pull request then. They may have run since, so they wait for you:")
			}
			for _, t := range held {
				p.Linef("  %s  %s", t.ID, t.Title)
			}
		})
	}
	return cmd
}

// restore builds the new data in a folder of its own, and moves it into place once it is whole.
func restore(ctx context.Context, r *backup.Reader, dir cmdutil.DataDir) (held []task.HeldTask, err error) {
	if err := requireEmpty(dir); err != nil {
		return nil, err
	}
	unlock, err := embedded.Lock(string(dir))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := requireEmpty(dir); err != nil { // A server may have come and gone before the lock.
		return nil, err
	}
	if err := dir.HideFromGit(ctx); err != nil {
		return nil, err
	}
	staging := dir.Path(cmdutil.RestoreFolder)
	defer os.RemoveAll(staging)
	if held, err = restoreDatabase(ctx, r, staging); err != nil {
		return nil, err
	}
	if err := r.ExtractFiles(ctx, staging); err != nil {
		return nil, errUnusableBackup(err)
	}
	return held, moveIntoPlace(staging, dir)
}

// requireEmpty allows only what an earlier restore that failed leaves, and a file system's own folder.
func requireEmpty(dir cmdutil.DataDir) error {
	entries, _ := os.ReadDir(string(dir)) // Locking reports a folder that cannot be used.
	for _, entry := range entries {
		if !slices.Contains([]string{"lock", ".gitignore", "lost+found"}, entry.Name()) {
			return fmt.Errorf("%q is not empty; stop Errand and move that folder away, or pass another --data-dir", dir)
		}
	}
	return nil
}

func errUnusableBackup(cause error) error {
	return fmt.Errorf("nothing was restored: %w; free some disk space if that is the cause, or else try another copy of the backup", cause)
}

func restoreDatabase(ctx context.Context, r *backup.Reader, dir string) (held []task.HeldTask, err error) {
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
	if err := renewTokens(ctx, a, r, cmdutil.DataDir(dir)); err != nil {
		return nil, err
	}
	return a.HoldAfterRestore(ctx)
}

// renewTokens writes the token files with new secrets, so that those in the old data folder open nothing.
func renewTokens(ctx context.Context, a *app.App, r *backup.Reader, dir cmdutil.DataDir) error {
	for _, name := range tokenFiles {
		secret, err := a.Accounts.ReplaceSecret(ctx, r.TokenHash(name))
		if secret != "" && err == nil {
			err = dir.Write(name, secret)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	for _, name := range append(names, embedded.PostgresFolder) {
		if err == nil {
			err = os.Rename(filepath.Join(staging, name), dir.Path(name))
		}
	}
	atomicfile.SyncDir(string(dir))
	return err
}
