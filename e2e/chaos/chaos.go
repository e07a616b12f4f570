//go:build linux

// Package chaos puts a real cluster under load and faults, and checks what its clients recorded.
// docs/faults.md has the method.
package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/cluster"
	"github.com/errand/errand/e2e/chaos/faults"
	"github.com/errand/errand/e2e/chaos/history"
	"github.com/errand/errand/e2e/chaos/load"
	"github.com/errand/errand/internal/server/infra/embedded"
)

const (
	runnerLease = 4 * time.Second
	// loadWithin ends a load whose faults do not take effect. The checker then finds the run vacuous.
	loadWithin = 10 * time.Minute
)

// Config is one run. Its size is set in work and not in time, so a slow machine only takes longer.
type Config struct {
	Seed uint64
	// Binary is the errand program, and RedisServer a redis-server. Without that, Redis runs inside this process.
	Binary, RedisServer string
	// Floor is what the run must come to. The load and the faults go on until it has its executions and faults.
	Floor check.Floor
	// Faults are made unless their Gap is 0.
	Faults faults.Plan
	// Webhooks, Pace and Patience are those of a load.Config.
	Webhooks       bool
	Pace, Patience time.Duration
	// Watch, if set, runs beside the load, which goes on until it returns.
	Watch func(context.Context, *cluster.Cluster) error
}

// Full is a run of "make chaos".
func Full(seed uint64, binary, redisServer string) Config {
	return Config{
		Seed: seed, Binary: binary, RedisServer: redisServer, Webhooks: true,
		// The rest come with that many executions. They are far below the mean, so that chance does not fail a seed.
		Floor:  check.Floor{Executions: 500, Faults: 30, Answers: 15, Files: 15, Slots: 2, Lapsed: 1, Resumptions: 10, Subscribers: 10},
		Faults: faults.Plan{Gap: 1500 * time.Millisecond, Length: 2500 * time.Millisecond},
		// The longest wait that the docs allow here is that of a call whose worker died, and then its backoff.
		Pace: 100 * time.Millisecond, Patience: 2 * time.Minute,
	}
}

// Result is a run that came to its end.
type Result struct {
	History    *history.History
	Violations []check.Violation
	// Dir has the history and the processes' logs. It is kept only if there are violations.
	Dir string
}

// Run makes one run. An error means that it could not be judged, and names the folder with the logs.
func Run(ctx context.Context, config Config) (*Result, error) {
	dir, err := embedded.ScratchDir()
	if err != nil {
		return nil, err
	}
	result, recorder := &Result{Dir: dir}, &history.Recorder{}
	err = record(ctx, config, dir, recorder)
	recorder.With(func(h *history.History) { h.Seed, result.History = config.Seed, h })
	if err == nil {
		result.Violations = check.Check(result.History, config.Floor)
	}
	if err == nil && len(result.Violations) == 0 || ctx.Err() != nil {
		return result, errors.Join(ctx.Err(), os.RemoveAll(dir))
	}
	encoded, notEncoded := json.MarshalIndent(result.History, "", " ")
	if err = errors.Join(err, notEncoded, os.WriteFile(filepath.Join(dir, "history.json"), encoded, 0o600)); err != nil {
		return nil, fmt.Errorf("%w; see %s", err, dir)
	}
	return result, nil
}

func record(ctx context.Context, config Config, dir string, recorder *history.Recorder) error {
	c, err := cluster.Start(ctx, cluster.Config{Binary: config.Binary, Dir: dir, RedisServer: config.RedisServer, Servers: 2, Workers: 2})
	if err != nil {
		return err
	}
	defer c.Stop()
	l, err := load.Start(ctx, load.Config{
		Seed: config.Seed, URLs: c.URLs(), Token: c.Token, Dir: dir, Webhooks: config.Webhooks, Pace: config.Pace, Patience: config.Patience,
	}, recorder)
	if err != nil {
		return err
	}
	defer l.Close()
	for range 2 {
		if err := c.AddRunner(cluster.RunnerConfig{Token: l.RunnerToken(), Lease: runnerLease, Projects: load.Projects, Agent: l.Agent()}); err != nil {
			return err
		}
	}
	if err := c.AwaitReady(ctx); err != nil {
		return err
	}
	if err := strain(ctx, config, c, l, recorder); err != nil {
		return err
	}
	if err := c.AwaitReady(ctx); err != nil {
		return err
	}
	err = l.Finish(ctx)
	recorder.With(func(h *history.History) { h.Crashes = c.Crashes() })
	return err
}

// strain runs the load and the faults together, and returns once the faults are undone.
func strain(ctx context.Context, config Config, c *cluster.Cluster, l *load.Load, recorder *history.Recorder) error {
	all, ctx := errgroup.WithContext(ctx)
	played, began := make(chan struct{}), time.Now()
	if plan := config.Faults; plan.Gap > 0 {
		plan.Seed = config.Seed
		all.Go(func() error { return faults.Inflict(ctx, c, plan, recorder, played) })
	}
	watching, watched := context.WithCancel(ctx)
	all.Go(func() error {
		defer watched()
		if config.Watch == nil {
			return nil
		}
		return config.Watch(ctx, c)
	})
	l.Play(ctx, func(executions int) (more bool) {
		recorder.With(func(h *history.History) {
			more = executions < config.Floor.Executions || len(h.Faults) < config.Floor.Faults
		})
		return more && time.Since(began) < loadWithin || watching.Err() == nil
	})
	close(played)
	return all.Wait()
}
