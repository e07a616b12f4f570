package reporting

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewDeliver returns the "errand deliver" command.
func NewDeliver() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deliver FILE...",
		Short:   "Hand in files",
		Long:    "Hands in files as the execution's deliverables. With - as FILE, it reads standard input.",
		Example: "  errand deliver report.pdf\n  git diff | errand deliver - --file-name changes.patch",
		Args:    cmdutil.ArgCount(1, -1),
	}
	name := cmd.Flags().String("file-name", "", "the name to give the file (default: its own)")
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, paths []string) error {
		if *name != "" && len(paths) > 1 {
			return cmdutil.UsageErrorf("--file-name names one file, and there are %d", len(paths))
		}
		if paths[0] == "-" {
			if *name == "" {
				return cmdutil.UsageErrorf("standard input has no name; pass --file-name")
			}
			spooled, err := copyStdinToTemp(cmd)
			if err != nil {
				return err
			}
			defer func() { _ = os.Remove(spooled) }()
			paths = []string{spooled}
		}
		var inputs []client.AddDeliverableInput
		for _, path := range paths {
			upload, err := cmdutil.NewUpload(path)
			if err != nil {
				return err
			}
			fileName := cmp.Or(*name, upload.Name)
			if err := secret.CheckDeliverable(path, fileName); err != nil {
				return err
			}
			// Also send the name as a GraphQL variable, since a multipart header cannot represent every name.
			inputs = append(inputs, client.AddDeliverableInput{
				File: upload, FileName: &fileName, IdempotencyKey: client.NewKey(),
			})
		}
		var files []client.File
		for _, input := range inputs {
			err := r.do(cmd.Context(), func(api *client.Client, executionID string) error {
				input.ExecutionId = executionID
				reply, err := client.AddDeliverable(cmd.Context(), api, input)
				if err == nil {
					files = append(files, reply.AddDeliverable.Deliverable)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return cmdutil.Show(cmd, files, func(*term.Printer) {})
	})
}

// copyStdinToTemp copies standard input to a temporary file, so that it can be sent a second time.
func copyStdinToTemp(cmd *cobra.Command) (path string, err error) {
	f, err := os.CreateTemp("", "errand-deliver-")
	if err != nil {
		return "", err
	}
	if err := errors.Join(cmdutil.CopyInput(cmd.Context(), f, cmd.InOrStdin()), f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}
