package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

const (
	maxPage = 200
	noLimit = math.MaxInt
)

// gather reads pages until it has limit entries, or all. It never returns a nil list, which JSON would print as null.
func gather[T any](limit int, read func(first int, after *string) ([]T, client.Page, error)) ([]T, error) {
	all := []T{}
	for page := (client.Page{HasNextPage: true}); page.HasNextPage && len(all) < limit; {
		nodes, next, err := read(min(limit-len(all), maxPage), page.EndCursor)
		if err != nil {
			return nil, err
		}
		all, page = append(all, nodes...), next
	}
	return all, nil
}

func addLimitFlag(cmd *cobra.Command) { cmd.Flags().Int("limit", 50, "how many to list at most") }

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
