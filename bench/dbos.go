package main

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// dbosRuns runs a workflow of five empty steps, and waits for its result.
//
// DBOS's work differs: it is a library in this process, so there is no HTTP, token or event log, and no queue to claim from.
// It stores the start, each step and the end, with a pool of 20 connections as Errand has.
func dbosRuns(ctx context.Context, l *lab) (samples, error) {
	databaseURL, drop, err := l.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	defer drop()
	app, err := dbos.NewContext(ctx, dbos.Config{AppName: "bench", ApplicationVersion: "1", DatabaseURL: databaseURL, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	defer dbos.Shutdown(app, 5*time.Second) //nolint:errcheck // its data is of no further use
	dbos.RegisterWorkflow(app, dbosWorkflow)
	if err := dbos.Launch(app); err != nil {
		return nil, err
	}

	rate, total, err := runLoops(ctx, l, "DBOS", databaseURL, []part{{"PostgreSQL", treeCPU, l.postgresPID}}, func() error {
		handle, err := dbos.RunWorkflow(app, dbosWorkflow, "Count the words")
		if err == nil {
			_, err = handle.GetResult()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var stored int
	err = sql(ctx, databaseURL, fmt.Sprintf(`SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS' AND workflow_uuid IN
		(SELECT workflow_uuid FROM dbos.operation_outputs GROUP BY 1 HAVING count(*) = %d)`, stepsInRun), &stored)
	if err == nil && stored != total {
		err = fmt.Errorf("%d runs were made, and %d are stored with all their steps", total, stored)
	}
	return samples{rate}, err
}

func dbosWorkflow(ctx dbos.Context, _ string) (result string, err error) {
	for step := 0; step < stepsInRun && err == nil; step++ {
		result, err = dbos.RunAsStep(ctx, func(context.Context) (string, error) { return "Read a file", nil })
	}
	return result, err
}
