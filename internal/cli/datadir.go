package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/durable"
	"github.com/errand/errand/internal/localstack"
)

// What "errand up" keeps in the data folder, beside the database.
const (
	urlFile      = "url"          // where the server listens
	tokenFile    = "token"        // the first admin's token
	botTokenFile = "bot-token"    // the token of the bot that it runs
	databaseFile = "database-url" // the embedded PostgreSQL, while it runs
	filesFolder  = "files"
	runnerFolder = "runner"
)

// dataDir is the path of a data folder.
type dataDir string

func addDataDirFlag(cmd *cobra.Command, usage string) {
	fallback, _ := localstack.DefaultDir() // dataDirOf reports the error, if it comes to matter.
	cmd.Flags().String("data-dir", fallback, usage)
}

func dataDirOf(cmd *cobra.Command) (dataDir, error) {
	dir, err := cmd.Flags().GetString("data-dir")
	if err == nil && dir == "" {
		dir, err = localstack.DefaultDir()
	}
	return dataDir(dir), err
}

func (d dataDir) path(name ...string) string {
	return filepath.Join(string(d), filepath.Join(name...))
}

// read returns a file's one line, or "" if there is no such file.
func (d dataDir) read(name string) (string, error) {
	data, err := os.ReadFile(d.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("cannot read the data folder: %w; check --data-dir", err)
	}
	return strings.TrimSpace(string(data)), nil
}

// write replaces a file, in one step, with one that only its owner can read.
func (d dataDir) write(name, line string) error {
	if err := durable.Replace(d.path(name), []byte(line+"\n"), durable.Private); err != nil {
		return fmt.Errorf("cannot write to the data folder: %w", err)
	}
	return nil
}

// makePassable creates the folder so that the PostgreSQL of "errand up" can pass through it as another user.
// What is inside is private, and whoever writes there reports a failure.
func (d dataDir) makePassable() { _ = os.MkdirAll(string(d), 0o711) } //nolint:gosec // See above.
