// Package projects has the init command.
package projects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/manifest"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/local/checks"
)

// initResult is what "init" prints. Scripts depend on its JSON.
type initResult struct {
	Path      string `json:"path"`
	IsWritten bool   `json:"isWritten"`
	*manifest.Proposal
}

// NewInit returns the "errand init" command.
func NewInit() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a project's " + checks.FileName + ", with checks from its manifests",
		Long: `Reads the project's Makefile, go.mod, package.json and the like, and writes the checks that they suggest to ` + checks.FileName + `.
It runs none of them, needs no server, and never overwrites the file.`,
		Args: cmdutil.ArgCount(0, 1),
	})
	dryRun := cmd.Flags().Bool("dry-run", false, "print the file without writing it, even if one exists")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		folder := append(args, ".")[0]
		dir, err := filepath.Abs(folder)
		if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
			return fmt.Errorf("%q is not a folder", folder)
		}
		result := &initResult{Path: filepath.Join(dir, checks.FileName), IsWritten: !*dryRun}
		if _, err := os.Lstat(result.Path); err == nil && !*dryRun {
			return errExists
		}
		if result.Proposal, err = manifest.Propose(dir); err != nil {
			return fmt.Errorf("%w; correct that file, or write %s yourself", err, checks.FileName)
		}
		notes := term.Stderr(cmd)
		for _, sentence := range result.LeftOut {
			notes.Linef("%s", sentence)
		}
		if len(result.Checks) == 0 {
			notes.Linef("errand: found no way to check the project in %s, so nothing was written.", dir)
			notes.Linef("Run this in the project's top folder, or write %s there yourself, with any command that fails when the work is wrong:\n", checks.FileName)
			notes.Block("  ", string(checks.Format([]checks.Check{{Name: "test", Command: "./run-tests.sh"}})))
			return cmdutil.ErrReported
		}
		var proposed []checks.Check
		for _, k := range result.Checks {
			proposed = append(proposed, checks.Check{Name: k.Name, Command: k.Command})
		}
		content := checks.Format(proposed)
		if !*dryRun {
			if err := writeNew(result.Path, content); err != nil {
				return err
			}
		}
		return cmdutil.Show(cmd, result, func(p *term.Printer) {
			if p.Block("", string(content)); result.IsWritten {
				notes.Linef("\nWrote %s. Try each command once, and commit the file.", filepath.Join(folder, checks.FileName))
			}
		})
	}
	return cmd
}

var errExists = errors.New(checks.FileName + " exists already, and is left as it is; edit it, or pass --dry-run to see what would be proposed")

// writeNew creates a file, and fails if there is one.
func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // The user's umask decides, as for any source file.
	if errors.Is(err, fs.ErrExist) {
		return errExists
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
