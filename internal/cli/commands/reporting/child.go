package reporting

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// IsAgent reports whether a command that people use too was called by an agent, with its execution's secret.
func IsAgent(cmd *cobra.Command) bool {
	return strings.HasPrefix(cmdutil.FlagValue(cmd, "token"), "errand_exec_") && os.Getenv("ERRAND_EXECUTION_ID") != ""
}

// CreateChild is what "errand run" does for an agent. It does not wait, since the child starts only when the agent has ended.
func CreateChild(cmd *cobra.Command, input client.CreateChildTaskInput) error {
	r, err := newReporter(cmd, os.Getenv("ERRAND_EXECUTION_ID"), os.Getenv("ERRAND_ATTEMPTS_FILE"))
	if err != nil {
		return err
	}
	masker := newMasker()
	input.Title, input.Instructions = masker.Mask(input.Title), masker.Mask(input.Instructions)
	for i, prompt := range input.InitialPretasks {
		input.InitialPretasks[i] = masker.Mask(prompt)
	}
	var child client.ChildTask
	err = r.do(cmd.Context(), func(api *client.Client, executionID string) error {
		input.ExecutionId = executionID
		reply, err := client.CreateChildTask(cmd.Context(), api, input)
		child = reply.CreateChildTask.Child
		return err
	})
	if err != nil {
		return cmdutil.AsFlagError(err, "")
	}
	term.Stderr(cmd).Linef("The child task starts when you end your turn. Your next prompt has its result.")
	return cmdutil.Show(cmd, child, func(p *term.Printer) { p.Linef("%s", child.Id) })
}

// NewChild returns the "errand child" command.
func NewChild() *cobra.Command {
	return cmdutil.Group("child", `Read the results of the child tasks that an agent created with "errand run"`, newChildList(), newChildDiff())
}

func newChildList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List this session's child tasks, with their replies", Args: cmdutil.ArgCount(0, 0)}
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, _ []string) error {
		related, err := r.readRelatedWork(cmd.Context())
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, related.Children, func(p *term.Printer) {
			for _, child := range related.Children {
				p.Linef("%s", view.DescribeChild(child))
				p.Block("  ", text.Of(child.Reply))
				if child.Error != nil {
					p.Block("  ", child.Error.Message)
				}
			}
		})
	})
}

func newChildDiff() *cobra.Command {
	cmd := &cobra.Command{Use: "diff TASK", Short: "Print all that a child task changed, as a patch", Args: cmdutil.ArgCount(1, 1)}
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, args []string) error {
		related, err := r.readRelatedWork(cmd.Context())
		if err != nil {
			return err
		}
		i := slices.IndexFunc(related.Children, func(child client.ChildTask) bool { return child.Id == strings.TrimSpace(args[0]) })
		switch {
		case i < 0:
			return cmdutil.UsageErrorf(`%q is not a child task of this session; "errand child list" has their ids`, args[0])
		case related.Children[i].Diff == nil:
			return errors.New("this child task has no diff yet")
		}
		return r.printPatch(cmd, related.Children[i].Diff)
	})
}

func (r *reporter) readRelatedWork(ctx context.Context) (related client.RelatedWork, err error) {
	err = r.do(ctx, func(api *client.Client, executionID string) error {
		reply, err := client.GetRelatedWork(ctx, api, executionID)
		if err == nil && reply.Execution != nil {
			related = reply.Execution.Session
		}
		return err
	})
	return related, err
}

// printPatch prints a diff's exact patch or, with --json, where to download it.
func (r *reporter) printPatch(cmd *cobra.Command, diff *client.PatchLink) error {
	if cmdutil.WantsJSON(cmd) {
		return term.Stdout(cmd).JSON(diff)
	}
	return r.api.DownloadPatch(cmd.Context(), diff.PatchUrl, cmd.OutOrStdout())
}
