package reporting

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewVerdict returns the "errand verdict" command.
func NewVerdict() *cobra.Command {
	return cmdutil.Group("verdict", "Read the work that a reviewer is asked about, and judge it", newVerdictDiff(), newVerdictApprove(), newVerdictComment())
}

func newVerdictDiff() *cobra.Command {
	cmd := &cobra.Command{Use: "diff", Short: "Print the work to review, as a patch", Args: cmdutil.ArgCount(0, 0)}
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, _ []string) error {
		related, err := r.readRelatedWork(cmd.Context())
		if related.ReviewedDiff == nil {
			return cmp.Or(err, errors.New("no diff waits for this task's review"))
		}
		return r.printPatch(cmd, related.ReviewedDiff)
	})
}

func newVerdictApprove() *cobra.Command {
	cmd := &cobra.Command{Use: "approve [SUMMARY]", Short: "Let the work land as it is", Args: cmdutil.ArgCount(0, 1)}
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, args []string) error {
		return r.submitVerdict(cmd, client.SubmitVerdictInput{Approve: true}, strings.Join(args, ""))
	})
}

func newVerdictComment() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "comment [PATH:LINE TEXT]...",
		Short:   "Send the work back to its author, with comments",
		Long:    "Give all the comments in one call, since a verdict replaces an earlier one. LINE counts in the file as it is after the change.",
		Example: `  errand verdict comment cart.go:42 "Round half to even" cart_test.go:10 "Test a negative total"`,
	}
	summary := cmd.Flags().String("summary", "", "what must change, apart from single lines")
	cmdutil.ScopeVariables(cmd.Flags(), "verdict", "summary")
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, args []string) error {
		if len(args)%2 == 1 {
			return cmdutil.UsageErrorf("each comment is two arguments, PATH:LINE and TEXT, but there are %d; quote text that has spaces", len(args))
		}
		var input client.SubmitVerdictInput
		masker := newMasker()
		for pair := range slices.Chunk(args, 2) {
			path, line, err := lookup.ParsePlace(pair[0])
			if err != nil {
				return err
			}
			input.Comments = append(input.Comments, client.LineCommentInput{Path: path, Line: line, Side: client.DiffSideNew, Body: masker.Mask(pair[1])})
		}
		return r.submitVerdict(cmd, input, *summary)
	})
}

func (r *reporter) submitVerdict(cmd *cobra.Command, input client.SubmitVerdictInput, summary string) error {
	input.Summary = text.OrNil(newMasker().Mask(summary))
	err := r.do(cmd.Context(), func(api *client.Client, executionID string) error {
		input.ExecutionId = executionID
		_, err := client.SubmitVerdict(cmd.Context(), api, input)
		return err
	})
	if err != nil {
		return err
	}
	return cmdutil.Show(cmd, input, func(*term.Printer) {})
}
