package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/backup"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// tokenFiles are not copied into a backup. A restore gives their tokens new secrets.
var tokenFiles = []string{cmdutil.TokenFile, cmdutil.BotTokenFile}

// NewBackup returns the "errand backup" command.
func NewBackup() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "backup [FILE|FOLDER]",
		Short: `Save all that "errand up" keeps in one file, even while it runs`,
		Long: `Saves the database, the uploaded files and the runner's snapshots in one ZIP file, for "errand restore".
By default it goes into a folder beside the data folder, which agents cannot read. FILE ends in .zip.
In a FOLDER, the file gets the time in its name. An existing file is never replaced.
A backup has all your data and the server's secret key, so keep it private.`,
		Example: "  errand backup\n  errand backup /mnt/backups",
		Args:    cmdutil.ArgCount(0, 1),
	})
	cmdutil.AddDataDirFlag(cmd, `the data folder of "errand up"`)
	cmd.Flags().String("files-dir", "", "the `folder` of uploaded files, if \"errand up\" is given one (default: files, in the data folder)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := cmdutil.DataDirOf(cmd)
		if err != nil {
			return err
		}
		if !embedded.HasDatabase(string(dir)) {
			return fmt.Errorf(`%q has no database; pass the --data-dir of "errand up", or use pg_dump for a database of your own`, dir)
		}
		place, err := backupPlace(dir, args)
		if err != nil {
			return err
		}
		target, err := backupPath(place, time.Now())
		if err != nil {
			return err
		}
		databaseURL, release, err := openEmbedded(cmd.Context(), dir)
		if err != nil {
			return err
		}
		defer release()
		var missing int
		var size int64
		err = atomicfile.ReplaceWith(target, atomicfile.Private, func(file *os.File) (err error) {
			missing, err = writeBackup(cmd.Context(), file, dir, databaseURL, cmdutil.FlagValue(cmd, "files-dir"))
			size, _ = file.Seek(0, io.SeekCurrent)
			return err
		})
		switch {
		case err != nil:
			return fmt.Errorf("cannot write the backup %q: %w", target, err)
		case missing > 0:
			return fmt.Errorf("%q was written, but lacks %s that the database names; pass the --files-dir of \"errand up\", "+
				"or back up again if a task was just deleted. Copy an S3 bucket yourself", target, term.Plural(missing, "uploaded file"))
		}
		return cmdutil.Show(cmd, map[string]any{"path": target, "bytes": size}, func(p *term.Printer) {
			p.Linef("Saved %s (%s). It has all your data, so keep it private.", target, term.FormatBytes(size))
			if filepath.Dir(target) != dir.BackupsFolder() {
				p.Linef("A script agent can read it there. Without a path, it goes where none can.")
			}
		})
	}
	return cmd
}

// backupPlace returns the file or folder that was named, or else creates the default folder.
func backupPlace(dir cmdutil.DataDir, args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	folder := dir.BackupsFolder()
	if err := requireOutsideRepository(folder); err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("cannot create the folder for backups: %w; name another", err)
	}
	return folder, nil
}

func backupPath(typed string, now time.Time) (string, error) {
	file := typed
	if info, err := os.Stat(typed); err == nil && info.IsDir() {
		file = filepath.Join(typed, now.Format("errand-2006-01-02-150405.zip"))
	} else if !strings.EqualFold(filepath.Ext(typed), ".zip") {
		return "", fmt.Errorf("there is no folder %q; create it first, or name a file that ends in .zip", typed)
	}
	if _, err := os.Lstat(file); err == nil {
		return "", fmt.Errorf("%q exists already; name a new file, or a folder", file)
	}
	folder, err := filepath.Abs(filepath.Dir(file))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return "", fmt.Errorf("there is no folder %q; create it first", filepath.Dir(file))
	}
	return file, requireOutsideRepository(folder)
}

// requireOutsideRepository refuses a folder in a git repository. A home folder that is one does not count.
func requireOutsideRepository(folder string) error {
	home, _ := os.UserHomeDir()
	for above := folder; above != home && above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return fmt.Errorf("%q is in the git repository %q, where a backup could be committed; name a place outside your projects", folder, above)
		}
	}
	return nil
}

// openEmbedded returns the URL of a data folder's own database, which it starts unless "errand up" has.
func openEmbedded(ctx context.Context, dir cmdutil.DataDir) (url string, release func(), err error) {
	unlock, inUse := embedded.Lock(string(dir))
	if inUse != nil {
		if url, err = dir.Read(cmdutil.DatabaseFile); url == "" && err == nil {
			err = fmt.Errorf("%q is in use, but its database is not running; try again in a moment, or use pg_dump if Errand has DATABASE_URL", dir)
		}
		return url, func() {}, err
	}
	postgres, err := embedded.StartPostgres(ctx, string(dir), embedded.PostgresOptions{})
	if err != nil {
		unlock()
		return "", nil, err
	}
	return postgres.URL(), func() {
		_ = postgres.Stop() // Nothing was written.
		unlock()
	}, nil
}

// writeBackup returns how many of the files that the database names were not found.
func writeBackup(ctx context.Context, file io.Writer, dir cmdutil.DataDir, databaseURL, filesDir string) (missing int, err error) {
	w := backup.NewWriter(file, time.Now())
	blobs, err := w.AddDatabase(ctx, databaseURL)
	add := func(name, source string, include func(string, bool) bool) {
		if err == nil {
			err = w.AddFiles(ctx, name, source, include)
		}
	}
	if filesDir == "" {
		filesDir = dir.Path(cmdutil.FilesFolder)
	}
	everything := func(string, bool) bool { return true }
	add(cmdutil.FilesFolder, filesDir, everything)
	add(cmdutil.BotFile, dir.Path(cmdutil.BotFile), everything)
	for _, name := range tokenFiles {
		secret, unreadable := dir.Read(name)
		w.AddTokenHash(name, account.HashSecret(secret))
		err = errors.Join(err, unreadable)
	}
	for _, folder := range append(dir.RunnerFolders(), dir.Path(cmdutil.HookFolder)) {
		// Git stores objects before the refs that name them. So refs that are read first name only objects that are found later.
		add(filepath.Base(folder), folder, func(name string, isDir bool) bool {
			return path.Base(name) != "objects" && runner.IsBackedUp(name, isDir)
		})
		add(filepath.Base(folder), folder, func(name string, isDir bool) bool {
			return (isDir || strings.Contains("/"+name, "/objects/")) && runner.IsBackedUp(name, isDir)
		})
	}
	return w.CountMissing(cmdutil.FilesFolder, blobs), errors.Join(err, w.Close())
}
