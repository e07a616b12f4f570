package cli

import "github.com/spf13/cobra"

func addLimitFlag(cmd *cobra.Command) { numberFlag(cmd, "limit", 50, "how many to list at most") }

func limitOf(cmd *cobra.Command) (int, error) {
	limit, _ := cmd.Flags().GetInt("limit")
	if limit < 0 {
		return 0, usagef("--limit: %d is less than 0", limit)
	}
	return limit, nil
}

// noteLimit says that a list is not whole.
func noteLimit(cmd *cobra.Command, listed, total int) {
	if total > listed {
		stderr(cmd).linef("These are %d of %d; raise --limit for more.", listed, total)
	}
}
