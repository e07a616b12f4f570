package load

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

const (
	pageInfo = `pageInfo { hasNextPage endCursor }`

	tasksQuery = `query ($after: Cursor) { list: tasks(first: 200, after: $after) {
		nodes { id title status bot { id } maxAttempts nextRunAt queuedRunAt } ` + pageInfo + ` } }`

	// No story comes near the size of these inner pages. If one overflowed, the checker would find writes missing.
	executionsQuery = `query ($id: ID!, $after: Cursor) { task(id: $id) { list: executions(first: 50, after: $after) { nodes {
		id status trigger prompt summary attempt session { id } retryOf { id } pretask { id } error { code }
		createdAt startedAt completedAt scheduledFor
		steps { title } attachments { fileName fileUrl }
		messages(first: 200) { nodes { id kind body author { __typename } pretask { id } attachments { fileName fileUrl } } }
		interventions { nodes { id prompt status response { message } } }
		deliverables { nodes { id fileName fileUrl } }
	} ` + pageInfo + ` } } }`

	sessionsQuery = `query ($after: Cursor) { list: sessions(first: 100, after: $after) { nodes {
		id pretasks { id content } completedPretasks { nodes { id content } } } ` + pageInfo + ` } }`

	logQuery = `query ($after: Cursor) { list: events(first: 200, after: $after) { nodes { ...fields } ` + pageInfo + ` } } ` + eventFields
)

// readAll follows the pages of the field called "list", which is at the top or in a task.
func readAll[T any](ctx context.Context, l *Load, query string, variables object) (all []T, err error) {
	type page struct {
		Nodes    []T
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
	}
	for {
		var data struct {
			List *page
			Task struct{ List *page }
		}
		if _, err := l.call(ctx, request{token: l.config.Token, query: query, variables: variables, into: &data}); err != nil {
			return nil, fmt.Errorf("read the final state: %w", err)
		}
		p := data.List
		if p == nil {
			p = data.Task.List
		}
		if all = append(all, p.Nodes...); !p.PageInfo.HasNextPage {
			return all, nil
		}
		variables["after"] = p.PageInfo.EndCursor
	}
}

// readState rereads the state until no event occurs during the read, which makes it a consistent snapshot.
func (l *Load) readState(ctx context.Context) (*history.Final, error) {
	for {
		before, err := l.cursor(ctx)
		if err != nil {
			return nil, err
		}
		// A runner reports its last snapshot after the end of an execution.
		pause(ctx, 500*time.Millisecond)
		final := &history.Final{}
		if final.Through, err = l.cursor(ctx); err == nil && final.Through == before {
			err = l.readTasks(ctx, final)
		}
		if err != nil {
			return nil, err
		}
		if after, err := l.cursor(ctx); err != nil || after == before {
			return final, err
		}
	}
}

func (l *Load) readTasks(ctx context.Context, final *history.Final) (err error) {
	if final.Tasks, err = readAll[*history.Task](ctx, l, tasksQuery, object{}); err != nil {
		return err
	}
	for _, t := range final.Tasks {
		if t.Executions, err = readAll[*history.Execution](ctx, l, executionsQuery, object{"id": t.ID}); err != nil {
			return err
		}
		slices.Reverse(t.Executions)
		for _, e := range t.Executions {
			files := slices.Concat(e.Attachments, e.Deliverables.Nodes)
			for _, m := range e.Messages.Nodes {
				files = append(files, m.Attachments...)
			}
			for _, f := range files {
				if err := l.download(ctx, f); err != nil {
					return err
				}
			}
		}
	}
	final.Sessions, err = readAll[*history.Session](ctx, l, sessionsQuery, object{})
	return err
}

// download records the digest of whatever the file's URL returns, so a missing file gets a wrong digest.
func (l *Load) download(ctx context.Context, f *history.File) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.FileURL, nil)
	if err != nil {
		return err
	}
	res, err := l.http.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode == http.StatusServiceUnavailable && pause(ctx, time.Second) {
		return l.download(ctx, f)
	}
	content, err := io.ReadAll(res.Body)
	f.FileURL, f.Digest = "", digest(content)
	return err
}

// readLog appends the events that are not yet in the final log.
func (l *Load) readLog(ctx context.Context, final *history.Final) error {
	variables := object{}
	if n := len(final.Log); n > 0 {
		variables["after"] = final.Log[n-1].Cursor
	}
	events, err := readAll[history.Event](ctx, l, logQuery, variables)
	final.Log = append(final.Log, events...)
	return err
}
