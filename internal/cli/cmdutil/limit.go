package cmdutil

import (
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/term"
)

// AddLimitFlag adds the --limit flag of a list command.
func AddLimitFlag(cmd *cobra.Command) { NumberFlag(cmd, "limit", 50, "how many to list at most") }

// Limit returns the value of --limit, or a usage error if it is negative.
func Limit(cmd *cobra.Command) (int, error) {
	limit, _ := cmd.Flags().GetInt("limit")
	if limit < 0 {
		return 0, UsageErrorf("--limit: %d is less than 0", limit)
	}
	return limit, nil
}

// NoteIfTruncated tells the user on standard error if --limit cut a list short.
func NoteIfTruncated(cmd *cobra.Command, listed, total int) {
	if total > listed {
		term.Stderr(cmd).Linef("These are %d of %d; raise --limit for more.", listed, total)
	}
}
