package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const temporalQueue = "bench"

// temporal is Temporal's development server, with a client and a worker in this process.
//
// Temporal's work differs: it stores in a SQLite file, which has one writer, and not in PostgreSQL, so this says little of a
// production cluster. It checks no token. It schedules each step as an activity and records a workflow task after it, where
// Errand's bot only reports. Eager starts and activities are on, which spare it the task queue.
type temporal struct {
	server *process
	client client.Client
	worker worker.Worker
}

// startTemporal takes the body of every step, which gets its workflow's id.
func (l *lab) startTemporal(ctx context.Context, step func(id string)) (*temporal, error) {
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	args := []string{
		"server", "start-dev", "--headless", "--ip", host, "--port", port, "--db-filename", filepath.Join(l.dir, newName()),
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL", // one fsync for a commit, as PostgreSQL
	}
	for _, setting := range []string{
		"frontend.enableServerVersionCheck=false",
		"system.enableEagerWorkflowStart=true", "system.enableActivityEagerExecution=true",
		"frontend.rps=1000000", "frontend.namespaceRPS=1000000", "history.rps=1000000", "matching.rps=1000000",
		"matching.numTaskqueueReadPartitions=1", "matching.numTaskqueueWritePartitions=1",
	} {
		args = append(args, "--dynamic-config-value", setting)
	}
	t := &temporal{}
	ready := func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address) // gRPC would wait a second before each new try
		if err != nil {
			return err
		}
		_ = conn.Close()
		t.client, err = client.DialContext(ctx, client.Options{HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		return err
	}
	if t.server, err = l.start(ctx, ready, []string{"TEMPORAL_VERSION_CHECK_DISABLED=1"}, "temporal", args...); err != nil {
		return nil, err
	}
	t.worker = worker.New(t.client, temporalQueue, worker.Options{MaxConcurrentWorkflowTaskPollers: 8, MaxConcurrentActivityTaskPollers: 4})
	t.worker.RegisterWorkflow(temporalWorkflow)
	t.worker.RegisterActivityWithOptions(func(_ context.Context, id string) error {
		step(id)
		return nil
	}, activity.RegisterOptions{Name: "step"})
	if err = t.worker.Start(); err == nil {
		err = t.settle(ctx)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// settle runs a first workflow and then waits a moment, because the server answers requests while it is still
// starting.
func (t *temporal) settle(ctx context.Context) error {
	run, err := t.start(ctx, "first", 0)
	if err == nil {
		err = run.Get(ctx, nil)
	}
	const look = 500 * time.Millisecond
	end := time.Now().Add(6 * look)
	for before := time.Duration(0); err == nil && time.Now().Before(end); err = pause(ctx, look) {
		spent, err := ownCPU(t.server.pid())
		if err != nil || spent-before < look/10 {
			return err
		}
		before = spent
	}
	return err
}

func (t *temporal) close() {
	t.worker.Stop()
	t.client.Close()
	t.server.stop()
}

func temporalWorkflow(ctx workflow.Context, id string, steps int) (err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	for step := 0; step < steps && err == nil; step++ {
		err = workflow.ExecuteActivity(ctx, "step", id).Get(ctx, nil)
	}
	return err
}

func (t *temporal) start(ctx context.Context, id string, steps int) (client.WorkflowRun, error) {
	return t.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: temporalQueue, EnableEagerStart: true}, temporalWorkflow, id, steps)
}

// temporalDispatch times from starting a workflow to the start of its one activity. It then waits for the end, untimed.
func temporalDispatch(ctx context.Context, l *lab) (samples, error) {
	heard := newArrivals()
	t, err := l.startTemporal(ctx, heard.hear)
	if err != nil {
		return nil, err
	}
	defer t.close()
	runs := 0
	return oneByOne(ctx, dispatches(l), func() (time.Duration, error) {
		runs++
		id, sent := strconv.Itoa(runs), time.Now()
		run, err := t.start(ctx, id, 1)
		if err != nil {
			return 0, err
		}
		latency, err := heard.expect(ctx, id, sent)
		if err != nil {
			return 0, err
		}
		return latency, run.Get(ctx, nil)
	})
}

// temporalRuns runs a workflow of five empty activities, and waits for its result.
func temporalRuns(ctx context.Context, l *lab) (samples, error) {
	var runs, steps atomic.Int64
	t, err := l.startTemporal(ctx, func(string) { steps.Add(1) })
	if err != nil {
		return nil, err
	}
	defer t.close()
	rate, total, err := runLoops(ctx, l, "Temporal", "", []part{{"server", treeCPU, t.server.pid()}}, func() error {
		run, err := t.start(ctx, strconv.FormatInt(runs.Add(1), 10), stepsInRun)
		if err != nil {
			return err
		}
		return run.Get(ctx, nil)
	})
	if err == nil && steps.Load() != int64(total*stepsInRun) {
		err = fmt.Errorf("%d runs made %d steps", total, steps.Load())
	}
	return samples{rate}, err
}
