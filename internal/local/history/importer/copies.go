package importer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// orderCopies sorts the copies of one conversation, which are given as indexes of entries, oldest first. The copy that
// the session was last imported from comes first, or else the one with the most progress. File times only break ties,
// since copying changes them.
func orderCopies(ctx context.Context, entries []history.Entry, copies []int, last *client.LastImport) []int {
	if len(copies) == 1 {
		return copies
	}
	order, followed := slices.Clone(copies), lastOrigin(last).path
	slices.Reverse(order)
	if at := slices.IndexFunc(order, func(n int) bool { return originOf(entries[n]).path == followed }); at >= 0 {
		return slices.Concat(order[at:at+1], order[:at], order[at+1:])
	}
	reached := map[int]progress{}
	for _, n := range order {
		reached[n] = progressOf(ctx, entries[n])
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(reached[b].latest.Compare(reached[a].latest), cmp.Compare(reached[b].prompts, reached[a].prompts))
	})
	return order
}

// progress is how far a copy of a conversation got.
type progress struct {
	latest  time.Time // of a prompt
	prompts int
}

// progressOf returns zero for a copy that cannot be read. Its import reports the cause.
func progressOf(ctx context.Context, entry history.Entry) (r progress) {
	defer func() { _ = recover() }()
	conversation, err := entry.Read(ctx)
	if err != nil {
		return progress{}
	}
	for _, subtask := range conversation.Subtasks {
		if r.prompts++; subtask.Time.After(r.latest) {
			r.latest = subtask.Time
		}
	}
	return r
}
