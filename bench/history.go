package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// reading is a query that is timed on a short history and on a long one.
type reading struct {
	name string
	// limit is 0 if the row has no goal.
	limit float64
	op    operation
	// values returns the variables for a random copy, n.
	values func(h *history, n int) []any
	// path is the JSON path of a number in the result, which must equal want.
	path string
	want func(h *history) int64
}

func always(n int64) func(*history) int64 { return func(*history) int64 { return n } }

const listed = `totalCount nodes { id title status updatedAt bot { name } currentExecution { status currentStep { title } } } pageInfo { hasNextPage endCursor }`

var (
	noValues   = func(*history, int) []any { return nil }
	itsTask    = func(h *history, n int) []any { return []any{copyID(h.task, n)} }
	searchOp   = prepare(`query($words: String!) { tasks(filter: {search: $words}) { nodes { id title status } } }`, "words")
	countOp    = prepare(`query($words: String!) { taskCounts(filter: {search: $words}, upTo: 1001) { inProgress upcoming finished } }`, "words") // as the console asks
	totalOp    = prepare(`query($words: String!) { tasks(filter: {search: $words}, first: 0) { totalCount } }`, "words")
	itsNumber  = func(_ *history, n int) []any { return []any{strconv.Itoa(n + 1_000_000)} }
	commonWord = func(*history, int) []any { return []any{"urgently"} }

	readings = []reading{
		{"A page of 50 tasks", 2, prepare(`{ tasks { ` + listed + ` } }`), noValues, "tasks.nodes.#", always(50)},
		{"A page of finished tasks, by update", 2, prepare(`{ tasks(filter: {group: FINISHED}, order: UPDATED) { ` + listed + ` } }`), noValues, "tasks.nodes.#", always(50)},
		{
			"A task's detail", 2, prepare(`query($id: ID!) { task(id: $id) { title status allowedActions document { currentVersion { content } }
				executions { nodes { status prompt steps { title status } messages { nodes { body } } session { subtasks { nodes { prompt } } } } } } }`, "id"),
			itsTask, "task.executions.nodes.0.steps.#", always(1),
		},
		{
			"Replay of a task's events", 2, prepare(`query($id: ID!) { events(filter: {taskId: $id}) { nodes { __typename cursor at } } }`, "id"),
			itsTask, "events.nodes.#", func(h *history) int64 { return h.events },
		},
		{
			"Replay of 100 events from a cursor", 2, prepare(`query($after: Cursor) { events(first: 100, after: $after) { nodes { __typename cursor at } } }`, "after"),
			func(h *history, n int) []any { return []any{h.cursors[n%len(h.cursors)]} }, "events.nodes.#", always(100),
		},
		{"Counts of tasks", 10, prepare(`{ taskCounts { inProgress upcoming finished needsAction } }`), noValues, "taskCounts.finished", func(h *history) int64 { return int64(h.size) }},
		{"Search for one task", 10, searchOp, itsNumber, "tasks.nodes.#", always(1)},
		{"Search for a tenth of the tasks", 10, searchOp, commonWord, "tasks.nodes.#", always(50)},
		{"Counting a search for one task", 10, countOp, itsNumber, "taskCounts.finished", always(1)},
		{"Counting a search for a tenth as the console does, to 1,001", 10, countOp, commonWord, "taskCounts.finished", func(h *history) int64 { return min(h.tenth(), 1001) }},
		{"Counting a search for a tenth exactly", 0, totalOp, commonWord, "tasks.totalCount", (*history).tenth},
	}
)

// history is a running Errand with many finished tasks in one workspace.
type history struct {
	*errand
	model
	size    int
	events  int64
	cursors []string
}

func (h *history) tenth() int64 { return int64(h.size-1) / 10 }

// measureHistory times each query on two servers, alternating between them. Each sample reads a different task, as a
// person would.
func measureHistory(ctx context.Context, l *lab) ([]row, error) {
	short, err := l.startHistory(ctx, size(l, 10_000, 1000))
	if err != nil {
		return nil, err
	}
	defer short.close()
	long, err := l.startHistory(ctx, size(l, 1_000_000, 2000))
	if err != nil {
		return nil, err
	}
	defer long.close()
	return l.repeat(func() ([]row, error) { return compareHistories(ctx, l, long, short) })
}

func compareHistories(ctx context.Context, l *lab, long, short *history) (rows []row, _ error) {
	for _, r := range readings {
		taken, err := alternate(ctx, l, r.name, 2, side{"long", long.turn(r)}, side{"short", short.turn(r)})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		var g goal
		if r.limit > 0 {
			g = ratioAtMost(r.limit)
		}
		rows = append(rows, row{
			r.name + ", of " + humanize.Comma(int64(long.size)), "ms", taken[0].median(),
			"of " + humanize.Comma(int64(short.size)), taken[1].median(), g,
		})
	}
	return rows, nil
}

func (h *history) turn(r reading) func(context.Context, *lab) (samples, error) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the same tasks in every run
	return func(ctx context.Context, l *lab) (samples, error) {
		n := size(l, 50, 10)
		if r.limit == 0 {
			n = 3 // It is slow, and only for the record.
		}
		return oneByOne(ctx, n, func() (time.Duration, error) {
			values, sent := r.values(h, 1+random.IntN(h.size-1)), time.Now()
			data, err := h.call(ctx, h.admin, r.op, values...)
			took := time.Since(sent)
			if got := data.Get(r.path).Int(); err == nil && got != r.want(h) {
				err = fmt.Errorf("%s is %d, not %d", r.path, got, r.want(h))
			}
			return took, err
		})
	}
}

var taskLogOp = prepare(`query($id: ID!) { viewer { workspace { id } } events(filter: {taskId: $id}) { nodes { cursor } } }`, "id")

func (l *lab) startHistory(ctx context.Context, tasks int) (*history, error) {
	h := &history{size: tasks}
	var err error
	h.errand, err = l.startWithCopies(ctx, tasks-1, func(e *errand, databaseURL string) (model, error) {
		h.model, err = e.makeModel(ctx, databaseURL, func(b bot) error {
			c, err := e.claim(ctx, b)
			if err == nil {
				err = e.report(ctx, c, 0, "Read a file")
			}
			if err != nil {
				return err
			}
			return e.finish(ctx, c)
		})
		return h.model, err
	})
	if err != nil {
		return nil, err
	}
	for n := 1; n < tasks-100; n += tasks / 100 {
		data, err := h.call(ctx, h.admin, taskLogOp, copyID(h.task, n))
		if err != nil {
			h.close()
			return nil, err
		}
		h.events, h.cursors = data.Get("events.nodes.#").Int(), append(h.cursors, data.Get("events.nodes.0.cursor").Str)
	}
	return h, nil
}
