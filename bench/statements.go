package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"
)

// measureStatements counts the SQL statements of one event, with those of the mutation that causes it.
func measureStatements(ctx context.Context, l *lab) ([]row, error) {
	one, err := statementsOfEvent(ctx, l, 1)
	if err != nil {
		return nil, err
	}
	many, err := statementsOfEvent(ctx, l, crowdSize(l))
	if err != nil {
		return nil, err
	}
	// The number of background polls varies between windows, so the result is not a whole number.
	same := goal{"the same", func(r row) bool { return r.errand < r.theirs+0.5 }}
	return []row{{"SQL statements for an event at " + humanize.Comma(int64(crowdSize(l))) + " subscribers", "", many, "at 1 subscriber", one, same}}, nil
}

// statementsOfEvent counts statements in a window with events, and subtracts the background rate from a window
// without any. Both windows last whole seconds, like the background polling intervals.
func statementsOfEvent(ctx context.Context, l *lab, subscribers int) (float64, error) {
	databaseURL, drop, err := l.newDatabase(ctx)
	if err != nil {
		return 0, err
	}
	defer drop()
	count, err := l.countStatements(ctx, databaseURL)
	if err != nil {
		return 0, err
	}
	e, err := l.startErrandOn(ctx, databaseURL)
	if err != nil {
		return 0, err
	}
	defer e.close()
	s, err := e.setStage(ctx, subscribers)
	if err != nil {
		return 0, err
	}
	c, err := gather(ctx, s, subscribers)
	if err != nil {
		return 0, err
	}
	defer c.close()
	defer e.close() // first, as gather asks

	window := func(events int, atLeast time.Duration) (statements, seconds float64, _ error) {
		began := time.Now()
		before, err := count()
		for i := 0; i < events && err == nil; i++ {
			// Events that were closer together would share statements.
			err = errors.Join(c.event(ctx), pause(ctx, 20*time.Millisecond))
		}
		if err != nil {
			return 0, 0, err
		}
		length := max(atLeast, time.Since(began).Truncate(time.Second)+time.Second)
		err = pause(ctx, time.Until(began.Add(length)))
		after, errAfter := count()
		return after - before, length.Seconds(), errors.Join(err, errAfter)
	}
	if _, _, err := window(2, 0); err != nil {
		return 0, err
	}
	events := size(l, 20, 5)
	busy, busyFor, err := window(events, 0)
	if err != nil {
		return 0, err
	}
	idle, idleFor, err := window(0, size(l, 3*time.Second, 0))
	if err != nil {
		return 0, err
	}
	note("statements: at %d, %.0f in %.0f s with %d events, %.0f in %.0f s with none", subscribers, busy, busyFor, events, idle, idleFor)
	each := (busy - idle/idleFor*busyFor) / float64(events)
	if each < 1 {
		return 0, fmt.Errorf("counted %.1f statements for an event, which cannot be", each)
	}
	return each, nil
}

// countStatements makes PostgreSQL count the statements of a database's new sessions, and returns a function that
// reads the count.
func (l *lab) countStatements(ctx context.Context, databaseURL string) (func() (float64, error), error) {
	u, err := url.Parse(databaseURL)
	if err != nil {
		return nil, err
	}
	name := u.Path[1:]
	count := func() (calls float64, err error) { // from another database, so that it does not count itself
		err = sql(ctx, l.postgres.URL(), `SELECT coalesce(sum(calls), 0)::float8 FROM pg_stat_statements(false)
			JOIN pg_database d ON d.oid = dbid WHERE datname = '`+name+`'`, &calls)
		return calls, err
	}
	return count, sql(ctx, l.postgres.URL(), fmt.Sprintf(`CREATE EXTENSION IF NOT EXISTS pg_stat_statements;
		ALTER DATABASE %[1]s SET compute_query_id = on; ALTER DATABASE %[1]s SET pg_stat_statements.track = top`, name))
}
