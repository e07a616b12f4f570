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
	"github.com/errand/errand/internal/server/backup"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// NewBackup returns the "errand backup" command.
func NewBackup() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "backup FILE|FOLDER",
		Short: `Save all that "errand up" keeps in one file, even while it runs`,
		Long: `Saves the database, the uploaded files and the runner's snapshots in one ZIP file, for "errand restore".
FILE ends in .zip. In a FOLDER, the file gets the time in its name. An existing file is never replaced.
A backup has all your data and the server's secret key, so keep it private. Where it is written, agents cannot read it.`,
		Example: "  errand backup ~/errand.zip\n  errand backup /mnt/backups",
		Args:    cmdutil.ArgCount(1, 1),
	})
	cmdutil.AddDataDirFlag(cmd, `the data folder of "errand up"`)
	cmd.Flags().String("files-dir", "", "the `folder` of uploaded files, if \"errand up\" is given one (default: files, in the data folder)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := cmdutil.DataDirOf(cmd)
		if err != nil {
			return err
		}
		target, err := backupPath(args[0], time.Now())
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
			if err := dir.RecordBackup(file.Name(), target); err != nil {
				return err
			}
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
		})
	}
	return cmd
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
	if repository := repositoryAround(folder); repository != "" {
		return "", fmt.Errorf("%q is in the git repository %q, where it could be committed; name a place outside your projects", file, repository)
	}
	return file, nil
}

// repositoryAround returns the root of the git repository that a folder is in, or "". A home folder that is one does not count.
func repositoryAround(folder string) string {
	home, _ := os.UserHomeDir()
	for ; folder != home && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

// openEmbedded returns the URL of a data folder's own database, which it starts unless "errand up" has.
func openEmbedded(ctx context.Context, dir cmdutil.DataDir) (url string, release func(), err error) {
	if !embedded.HasDatabase(string(dir)) {
		return "", nil, fmt.Errorf(`%q has no database; pass the --data-dir of "errand up", or use pg_dump for a database of your own`, dir)
	}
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
	add(cmdutil.BotFile, dir.Path(cmdutil.BotFile), everything) // The tokens are left out: "errand up" makes new ones.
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
