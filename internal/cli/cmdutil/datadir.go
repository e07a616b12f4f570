package cmdutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/shadowgit"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// The files and folders that "errand up" keeps in the data folder, besides the database.
const (
	URLFile      = "url"          // where the server listens
	TokenFile    = "token"        // the first admin's token
	BotTokenFile = "bot-token"    // the token of the bot that it runs
	BotFile      = "bot"          // that bot's id and its --bot name; the bot may have been renamed since
	DatabaseFile = "database-url" // the URL of the embedded PostgreSQL, while it runs
	FilesFolder  = "files"
	RunnerFolder = "runner"
	HookFolder   = "hook"

	// RestoreFolder is where "errand restore" builds the new data.
	RestoreFolder = "restoring"

	// ServicesFolder has the environment files and the output of installed services.
	ServicesFolder = "services"
)

// DataDir is the path of a data folder.
type DataDir string

// AddDataDirFlag adds --data-dir, with usage as its help text.
func AddDataDirFlag(cmd *cobra.Command, usage string) {
	fallback, _ := embedded.DefaultDir() // DataDirOf reports the error if the default is used.
	cmd.Flags().String("data-dir", fallback, usage)
}

// DataDirOf returns the folder in --data-dir, or else the user's default data folder.
func DataDirOf(cmd *cobra.Command) (DataDir, error) {
	dir, err := cmd.Flags().GetString("data-dir")
	if err == nil && dir == "" {
		dir, err = embedded.DefaultDir()
	}
	if _, missing := os.Stat(dir); err == nil && missing != nil { // A folder that is really named ~ keeps that name.
		if dir == "~" {
			dir = "~/"
		}
		dir, err = ExpandHome(dir)
	}
	return DataDir(dir), err
}

// Path joins names to the folder's path.
func (d DataDir) Path(name ...string) string {
	return filepath.Join(string(d), filepath.Join(name...))
}

// Read returns a file's content without surrounding white space, or "" if there is no such file.
func (d DataDir) Read(name string) (string, error) {
	data, err := os.ReadFile(d.Path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("cannot read the data folder: %w; check --data-dir", err)
	}
	return strings.TrimSpace(string(data)), nil
}

// Write atomically replaces a file with one that only its owner can read.
func (d DataDir) Write(name, line string) error {
	if err := atomicfile.Replace(d.Path(name), []byte(line+"\n"), atomicfile.Private); err != nil {
		return fmt.Errorf("cannot write to the data folder: %w", err)
	}
	return nil
}

// MakeTraversable creates the folder with mode 0711, so that the embedded PostgreSQL, which may run as another user,
// can reach its subfolder. The files inside stay private. An error is ignored here, as the next write reports it.
func (d DataDir) MakeTraversable() { _ = os.MkdirAll(string(d), 0o711) } //nolint:gosec // See above.

// dataNames are the entries that Errand keeps at the top level of a data folder.
var dataNames = []string{
	URLFile, TokenFile, BotTokenFile, BotFile, DatabaseFile, FilesFolder, RunnerFolder, ServicesFolder, HookFolder, RestoreFolder, "lock", embedded.PostgresFolder,
}

// HideFromGit makes git ignore Errand's data, so that "git add" in an enclosing repository does not stage a token. In a
// folder that also has the user's files, it leaves an existing .gitignore alone and ignores only Errand's entries.
func (d DataDir) HideFromGit(ctx context.Context) error {
	const everything = "# Errand's data\n*\n"
	d.MakeTraversable()
	rules := d.Path(".gitignore")
	existing, missing := os.ReadFile(rules)
	var err error
	switch {
	case string(existing) == everything:
	case !d.isShared():
		err = atomicfile.Replace(rules, []byte(everything), 0o644)
	default:
		var inRepository bool
		inRepository, err = shadowgit.Ignore(ctx, string(d), dataNames)
		if (err != nil || !inRepository) && errors.Is(missing, fs.ErrNotExist) {
			err = atomicfile.Replace(rules, []byte("/"+strings.Join(dataNames, "\n/")+"\n"), 0o644)
		}
	}
	if err != nil && !errors.Is(err, shadowgit.ErrNoGit) {
		return fmt.Errorf("cannot have git ignore the data folder: %w; pass another --data-dir", err)
	}
	return nil
}

// isShared reports whether the folder is the working directory, or contains anything besides Errand's data.
func (d DataDir) isShared() bool {
	here, _ := os.Stat(".")
	folder, _ := os.Stat(string(d))
	entries, _ := os.ReadDir(string(d))
	return os.SameFile(here, folder) || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(dataNames, e.Name()) })
}

// ReadDataFile returns the content of a file in cmd's data folder, or "" if it cannot be read.
func ReadDataFile(cmd *cobra.Command, name string) string {
	dir, err := DataDirOf(cmd)
	if err != nil {
		return ""
	}
	value, _ := dir.Read(name)
	return value
}

// RunnerFolders returns the folders of the runners that have used a data folder.
func (d DataDir) RunnerFolders() (folders []string) {
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		if name := entry.Name(); name == RunnerFolder || strings.HasPrefix(name, RunnerFolder+"-bot_") {
			folders = append(folders, d.Path(name))
		}
	}
	return folders
}

// BackupsFolder returns where backups go by default. It is beside the data folder, so that it outlives that.
func (d DataDir) BackupsFolder() string {
	absolute, _ := filepath.Abs(string(d))
	return absolute + "-backups"
}
