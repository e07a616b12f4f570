package tasks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

func newTaskFiles() *cobra.Command {
	cmd := &cobra.Command{Use: "files TASK", Short: "List the files of a task's latest execution", Args: cmdutil.ArgCount(1, 1)}
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		files, err := latestFiles(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, files, func(p *term.Printer) {
			rows := [][]string{{"ID", "SIZE", "TYPE", "NAME"}}
			for _, f := range files {
				rows = append(rows, []string{f.Id, term.FormatBytes(f.FileSize), f.MimeType, f.FileName})
			}
			p.Table(rows)
		})
	})
}

// savedFile is a deliverable and the path that it was saved to.
type savedFile struct {
	client.File
	Path string `json:"path"`
}

func newTaskDownload() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "download TASK [FILE]...",
		Short: "Download the files of a task's latest execution",
		Long:  "Downloads the files with these names or ids, or else all, and checks their SHA-256. A name stands for its newest file.",
		Args:  cmdutil.ArgCount(1, -1),
	}
	dir := cmd.Flags().String("output-dir", ".", "the `folder` to save them in")
	overwrite := cmd.Flags().Bool("overwrite", false, "replace files that exist")
	toStdout := cmd.Flags().Bool("stdout", false, "print them instead of saving them")
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		ctx := cmd.Context()
		files, err := latestFiles(ctx, api, args[0])
		if err == nil {
			files, err = chooseFiles(files, args[1:])
		}
		if err != nil {
			return err
		}
		if *toStdout {
			return printFiles(ctx, api, files, cmd.OutOrStdout())
		}
		var saved []savedFile
		for _, file := range files {
			path, err := saveFile(ctx, api, file, *dir, *overwrite)
			if err != nil {
				return err
			}
			if saved = append(saved, savedFile{file, path}); !cmdutil.WantsJSON(cmd) {
				term.Stdout(cmd).Linef("%s", path)
			}
		}
		return cmdutil.Show(cmd, saved, func(*term.Printer) {})
	})
}

func latestFiles(ctx context.Context, api *client.Client, taskID string) ([]client.File, error) {
	executionID, err := lookup.LatestExecutionID(ctx, api, taskID)
	if err != nil {
		return nil, err
	}
	return api.Files(ctx, executionID)
}

func chooseFiles(files []client.File, wanted []string) (chosen []client.File, err error) {
	if len(files) == 0 {
		return nil, errors.New("the task's latest execution has delivered no files")
	}
	var names []string
	known := map[string]client.File{}
	for _, file := range files {
		if !slices.Contains(names, file.FileName) {
			names = append(names, file.FileName)
		}
		known[file.FileName], known[file.Id] = file, file
	}
	if len(wanted) == 0 {
		wanted = names
	}
	for _, nameOrID := range wanted {
		file, ok := known[nameOrID]
		if !ok {
			return nil, fmt.Errorf("the task has no file %q; it has: %s", nameOrID, strings.Join(names, ", "))
		}
		chosen = append(chosen, file)
	}
	return chosen, nil
}

// maxOnTerminal is the largest file that is printed to a terminal. Such a file is held in memory to be escaped.
const maxOnTerminal = 16 << 20

// printFiles writes the exact bytes to a pipe. On a terminal it escapes control characters.
func printFiles(ctx context.Context, api *client.Client, files []client.File, w io.Writer) error {
	for _, file := range files {
		var content strings.Builder
		to := w
		if term.IsTerminal(w) {
			if to = &content; file.FileSize > maxOnTerminal {
				return fmt.Errorf("%q is too large for a terminal; save it, or pipe it", file.FileName)
			}
		}
		if err := api.Download(ctx, file, to); err != nil {
			return err
		}
		term.NewPrinter(w).Block("", content.String())
	}
	return nil
}

// saveFile downloads to a temporary file, and renames it when complete. The agent chose the file's name, so a name that
// would lead out of dir is rejected.
func saveFile(ctx context.Context, api *client.Client, file client.File, dir string, overwrite bool) (string, error) {
	name := term.EscapeLine(file.FileName)
	if !filepath.IsLocal(name) || name != filepath.Base(name) {
		return "", fmt.Errorf("%q cannot be a file's name here; download it with --stdout", name)
	}
	path := filepath.Join(dir, name)
	if _, err := os.Lstat(path); err == nil && !overwrite {
		return "", fmt.Errorf("%q exists; pass --overwrite, or another --output-dir", path)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil { //nolint:gosec // The user's umask decides, as with any download.
		return "", err
	}
	part, err := os.Create(filepath.Join(dir, ".errand-"+client.NewKey()))
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(part.Name()) }()
	if err := errors.Join(api.Download(ctx, file, part), part.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(part.Name(), path)
}
