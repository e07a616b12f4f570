package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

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
	f, err := os.CreateTemp(string(d), name+".*")
	if err == nil {
		defer func() { _ = os.Remove(f.Name()) }()
		_, err = f.WriteString(line + "\n")
		err = errors.Join(err, f.Close())
	}
	if err == nil {
		err = os.Rename(f.Name(), d.path(name))
	}
	if err != nil {
		return fmt.Errorf("cannot write to the data folder: %w", err)
	}
	return nil
}
