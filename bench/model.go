package main

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
)

// model is a task that is created through the API, alone in its workspace. Copying its rows in SQL builds a long
// history in minutes.
type model struct {
	databaseURL, workspace, task string
}

// makeModel starts a task, lets its bot work on it, and returns once its events are in the log.
func (e *errand) makeModel(ctx context.Context, databaseURL string, work func(bot) error) (model, error) {
	m := model{databaseURL: databaseURL}
	b, err := e.createBot(ctx)
	if err != nil {
		return m, err
	}
	s, err := e.subscribe(ctx, b.token, dispatchedOp)
	if err != nil {
		return m, err
	}
	defer s.close()
	if m.task, err = e.createTask(ctx, b, true); err != nil {
		return m, err
	}
	if _, err = s.next(); err == nil {
		err = work(b)
	}
	if err != nil {
		return m, err
	}
	data, err := e.call(ctx, e.admin, taskLogOp, m.task)
	m.workspace = data.Get("viewer.workspace.id").Str
	return m, err
}

// startWithCopies starts Errand on a new database, after a first start in which makeModel ran and n copies were made.
func (l *lab) startWithCopies(ctx context.Context, n int, makeModel func(*errand, string) (model, error)) (_ *errand, err error) {
	databaseURL, drop, err := l.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			drop()
		}
	}()
	e, err := l.startErrandOn(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	m, err := makeModel(e, databaseURL)
	e.shutDown(ctx)
	e.close()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := m.copy(ctx, n); err != nil {
		return nil, err
	}
	note("made %s copies of a task in %.0f s", humanize.Comma(int64(n)), time.Since(began).Seconds())
	if e, err = l.startErrandOn(ctx, databaseURL); err != nil {
		return nil, err
	}
	e.stops = append(e.stops, drop)
	return e, nil
}
