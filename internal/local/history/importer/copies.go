package importer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// inTurn orders the copies of one conversation, which are indexes of entries, oldest first. The one that the session
// follows leads; without it, the one that got furthest. The files' times only break ties, since copying changes them.
func inTurn(ctx context.Context, entries []history.Entry, copies []int, last *client.LastImport) []int {
	if len(copies) == 1 {
		return copies
	}
	order, followed := slices.Clone(copies), lastOrigin(last).path
	slices.Reverse(order)
	if at := slices.IndexFunc(order, func(n int) bool { return originOf(entries[n]).path == followed }); at >= 0 {
		return slices.Concat(order[at:at+1], order[:at], order[at+1:])
	}
	reached := map[int]reach{}
	for _, n := range order {
		reached[n] = reachOf(ctx, entries[n])
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(reached[b].latest.Compare(reached[a].latest), cmp.Compare(reached[b].prompts, reached[a].prompts))
	})
	return order
}

// reach is how far a copy of a conversation got.
type reach struct {
	latest  time.Time // of a prompt
	prompts int
}

// reachOf returns the zero reach for a copy that cannot be read. Its import reports the cause.
func reachOf(ctx context.Context, entry history.Entry) (r reach) {
	defer func() { _ = recover() }()
	conversation, err := entry.Read(ctx)
	if err != nil {
		return reach{}
	}
	for _, subtask := range conversation.Subtasks {
		if r.prompts++; subtask.Time.After(r.latest) {
			r.latest = subtask.Time
		}
	}
	return r
}
