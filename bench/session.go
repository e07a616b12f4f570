package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

const oneLinePrompt = "date +%N >>notes"

// longSession is a history for a session: a first prompt, and a number of further ones that each add a file.
type longSession struct {
	name, first string
	further     int
	// files is how many they add in all.
	files int
}

// measureSession compares a one-line prompt in a long session with the same in a new one, in a folder with the same files.
// The agent is a shell, on a real runner.
func measureSession(ctx context.Context, l *lab) (rows []row, _ error) {
	files, megabytes, prompts := size(l, 5000, 20), size(l, 50, 1), size(l, 1000, 4)
	for _, history := range []longSession{
		{
			"after " + humanize.Comma(int64(files)) + " changed files",
			fmt.Sprintf(`for d in $(seq %d); do mkdir $d; for f in $(seq 20); do echo "file $d/$f" >$d/$f.txt; done; done`, files/20), 0, files,
		},
		{
			fmt.Sprintf("after %d MB", megabytes),
			fmt.Sprintf(`for f in $(seq %d); do head -c 750000 /dev/urandom | base64 >$f.txt; done`, megabytes), 0, megabytes,
		},
		{"as the " + humanize.Comma(int64(prompts)) + "th", "echo 0 >0.txt", prompts - 2, prompts - 1},
	} {
		made, err := l.compareSessions(ctx, history)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", history.name, err)
		}
		rows = append(rows, made...)
	}
	return rows, nil
}

func (l *lab) compareSessions(ctx context.Context, history longSession) ([]row, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer e.close()
	var sent atomic.Int64
	p, err := l.startShellRunner(ctx, e, &sent)
	if err != nil {
		return nil, err
	}
	sessionID, err := p.build(ctx, history)
	if err != nil {
		return nil, err
	}
	var lines int64
	inLong := func() (time.Duration, error) {
		lines++
		return p.inSession(ctx, sessionID, oneLinePrompt)
	}
	inNew := func() (took time.Duration, err error) {
		_, took, err = p.inNewSession(ctx, "new", oneLinePrompt)
		return took, err
	}
	return l.repeat(func() (rows []row, _ error) {
		var costs [2][3]samples // for each side: time, bytes sent and bytes stored
		for range size(l, 11, 2) {
			for i, prompt := range []func() (time.Duration, error){inLong, inNew} {
				storedBefore, errBefore := e.storedBytes(ctx)
				sentBefore := sent.Load()
				took, err := prompt()
				errPause := pause(ctx, 50*time.Millisecond) // for the runner's last calls
				stored, errAfter := e.storedBytes(ctx)
				if err := errors.Join(errBefore, err, errPause, errAfter); err != nil {
					return nil, err
				}
				for j, cost := range []float64{milliseconds(took), float64(sent.Load() - sentBefore), float64(stored - storedBefore)} {
					costs[i][j] = append(costs[i][j], cost)
				}
			}
		}
		for j, cost := range []struct{ name, unit string }{{"time", "ms"}, {"sent", "bytes"}, {"stored", "bytes"}} {
			rows = append(rows, row{
				"A one-line prompt " + history.name + ": " + cost.name, cost.unit, costs[0][j].median(), "in a new session", costs[1][j].median(), ratioAtMost(1.3),
			})
		}
		return rows, p.checkSessionDiff(ctx, sessionID, int64(history.files), lines)
	})
}

// build gives a session in the project "long" its history, and the project "new" the same files.
func (p *prompter) build(ctx context.Context, history longSession) (sessionID string, err error) {
	const addFile = "mkdir -p $((n / 20)); echo $n >$((n / 20))/$n.txt"
	if _, _, err := p.inNewSession(ctx, "new", fmt.Sprintf("%s; for n in $(seq %d); do %s; done", history.first, history.further, addFile)); err != nil {
		return "", err
	}
	sessionID, _, err = p.inNewSession(ctx, "long", history.first)
	for n := 1; n <= history.further && err == nil; n++ {
		_, err = p.inSession(ctx, sessionID, fmt.Sprintf("n=%d; %s", n, addFile))
	}
	// A snapshot reads again the files that were written in the two seconds before the last.
	return sessionID, errors.Join(err, pause(ctx, 2*time.Second), sql(ctx, p.databaseURL, "ANALYZE"))
}

var notesOp = prepare(`query($id: ID!) { session(id: $id) { diff { all: files(first: 0) { totalCount } files(path: "notes") { nodes { additions } } } } }`, "id")

// checkSessionDiff fails unless a session's diff has its history's files, and the lines of its one-line prompts.
func (p *prompter) checkSessionDiff(ctx context.Context, sessionID string, files, lines int64) error {
	data, err := p.call(ctx, p.admin, notesOp, sessionID)
	if diff := data.Get("session.diff"); err == nil && (diff.Get("all.totalCount").Int() != files+1 || diff.Get("files.nodes.0.additions").Int() != lines) {
		err = fmt.Errorf("the session's diff is %s after %d files and %d one-line prompts", diff.Raw, files, lines)
	}
	return err
}

// startShellRunner starts a runner with the projects "long" and "new". It adds the bytes of that runner's requests' bodies to sent.
func (l *lab) startShellRunner(ctx context.Context, e *errand, sent *atomic.Int64) (*prompter, error) {
	b, err := e.createBot(ctx)
	long, errLong := l.newProject(ctx)
	fresh, errFresh := l.newProject(ctx)
	if err := errors.Join(err, errLong, errFresh); err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: e.address})
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) } // and logs nothing
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = countedBody{r.Body, sent}
		forward.ServeHTTP(w, r)
	}))
	e.stops = append(e.stops, proxy.Close)
	runner, err := l.start(ctx, func(context.Context) error { return nil }, []string{"ERRAND_URL=" + proxy.URL, "ERRAND_TOKEN=" + b.token}, l.binary,
		"runner", "--data-dir", filepath.Join(l.dir, newName()), "--agent", "command", "--project", "long="+long, "--project", "new="+fresh, "--", "sh")
	if err != nil {
		return nil, err
	}
	e.stops = append([]func(){runner.stop}, e.stops...)
	return e.newPrompter(ctx, b.id)
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}

// storedBytes adds up the rows of all tables, and the file store.
func (e *errand) storedBytes(ctx context.Context) (total int64, _ error) {
	var query string
	err := sql(ctx, e.databaseURL, `SELECT 'SELECT (' || string_agg(format('(SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM %I t)', tablename), ' + ') || ')::bigint'
		FROM pg_tables WHERE schemaname = 'public'`, &query)
	if err = errors.Join(err, sql(ctx, e.databaseURL, query, &total)); err != nil {
		return 0, err
	}
	err = filepath.WalkDir(filepath.Join(e.dataDir, "files"), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // An upload may have been deleted meanwhile.
				total += info.Size()
			}
		}
		return err
	})
	return total, err
}
