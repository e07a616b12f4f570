package main

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

type riverJob struct{ Name string }

func (riverJob) Kind() string { return "bench" }

// riverDispatch times from Insert to the start of the job's Work.
//
// River's work differs: it is a library in this process, so there is no HTTP, token, event log or WebSocket, and it
// writes one row. But its worker has already locked the job when it is notified, whereas Errand's bot must still
// claim it.
func riverDispatch(ctx context.Context, l *lab) (samples, error) {
	databaseURL, drop, err := l.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	defer drop()
	pool, err := pgxpool.New(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	driver, quiet := riverpgxv5.New(pool), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}

	heard, workers := newArrivals(), river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[riverJob]) error {
		heard.hear(job.Args.Name)
		return nil
	}))
	client, err := river.NewClient(driver, &river.Config{
		FetchCooldown: river.FetchCooldownMin, // by default, it fetches and notifies at most every 100 ms
		Logger:        quiet,
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 100}},
		Workers:       workers,
	})
	if err != nil {
		return nil, err
	}
	if err := client.Start(ctx); err != nil {
		return nil, err
	}
	defer client.Stop(ctx) //nolint:errcheck // its data is of no further use

	jobs := 0
	return oneByOne(ctx, dispatches(l), func() (time.Duration, error) {
		jobs++
		job, sent := riverJob{strconv.Itoa(jobs)}, time.Now()
		if _, err := client.Insert(ctx, job, nil); err != nil {
			return 0, err
		}
		return heard.expect(ctx, job.Name, sent)
	})
}
