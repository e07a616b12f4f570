//go:build linux

// Package chaos runs a real cluster under load while injecting faults, and checks the history that its clients
// recorded. docs/faults.md describes the method.
package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/cluster"
	"github.com/errand/errand/e2e/chaos/faults"
	"github.com/errand/errand/e2e/chaos/history"
	"github.com/errand/errand/e2e/chaos/load"
	"github.com/errand/errand/e2e/chaos/repos"
	"github.com/errand/errand/internal/server/infra/embedded"
	"github.com/errand/errand/internal/testkit/giteatest"
)

const (
	runnerLease = 4 * time.Second
	// loadWithin is the time limit for the load, in case its faults never take effect. The checker then reports the
	// run as vacuous.
	loadWithin = 10 * time.Minute
)

// Config describes one run. Its size is an amount of work, not a duration, so a slow machine only takes longer.
type Config struct {
	Seed uint64
	// Binary is the path of errand, and RedisServer the path of redis-server. Without RedisServer, Redis runs inside
	// this process.
	Binary, RedisServer string
	// Floor is the minimum that the run must do. The load and the faults continue until it has that many executions
	// and faults.
	Floor check.Floor
	// Faults says which faults to inject. A Gap of 0 turns them off.
	Faults faults.Plan
	// Webhooks, Pace and Patience are passed on to load.Config.
	Webhooks       bool
	Pace, Patience time.Duration
	// Evening adds the load on a git repository. It needs gitea on the PATH.
	Evening bool
	// Watch, if set, runs alongside the load, and the load continues until it returns.
	Watch func(context.Context, *cluster.Cluster) error
}

// Full is the configuration of "make chaos".
func Full(seed uint64, binary, redisServer string) Config {
	return Config{
		Seed: seed, Binary: binary, RedisServer: redisServer, Webhooks: true, Evening: true,
		// The other minimums follow from that many executions. They are far below the mean, so that no seed fails by
		// chance.
		Floor: check.Floor{
			Executions: 1000, Faults: 50, Answers: 15, Files: 15, Slots: 2, Lapsed: 1, Resumptions: 10, Subscribers: 10,
			Landings: 6, Fixes: 1, Deliveries: 3, Edits: 50,
		},
		Faults: faults.Plan{Gap: time.Second, Length: 2500 * time.Millisecond},
		// The longest wait that the docs allow here is for a bot call whose worker died, plus the call's backoff.
		Pace: 40 * time.Millisecond, Patience: 2 * time.Minute,
	}
}

// Result is the outcome of a finished run.
type Result struct {
	History    *history.History
	Violations []check.Violation
	// Dir has the history and the processes' logs. It is kept only if there are violations.
	Dir string
}

// Run performs one run. An error means that the run could not be checked, and names the folder with the logs.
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
	var evening *load.Evening
	if config.Evening {
		if evening, err = startEvening(ctx, config, c, filepath.Join(dir, "evening"), recorder); err != nil {
			return err
		}
		defer evening.Close()
	}
	if err := c.AwaitReady(ctx); err != nil {
		return err
	}
	if err := runLoadAndFaults(ctx, config, c, l, evening, recorder); err != nil {
		return err
	}
	if err := c.AwaitReady(ctx); err != nil {
		return err
	}
	var finishing errgroup.Group
	finishing.Go(func() error { return l.Finish(ctx) })
	if evening != nil {
		finishing.Go(func() error { return evening.Finish(ctx) })
	}
	err = finishing.Wait()
	recorder.With(func(h *history.History) { h.Crashes = c.Crashes() })
	return err
}

// startEvening sets up a repository on a forge, with a workspace and a runner of its own.
func startEvening(ctx context.Context, config Config, c *cluster.Cluster, dir string, recorder *history.Recorder) (*load.Evening, error) {
	forge, err := giteatest.NewRemote(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.AddForge(strings.TrimPrefix(forge.ForgeURL, "http://")); err != nil {
		return nil, err
	}
	project, err := repos.Create(ctx, filepath.Join(dir, "shop"), forge, c.ToForge.URL())
	if err != nil {
		return nil, err
	}
	token, err := c.CreateWorkspace(ctx, "evening")
	if err != nil {
		return nil, err
	}
	e, err := load.StartEvening(ctx, load.Config{Seed: config.Seed, URLs: c.URLs(), Token: token, Dir: dir, Pace: config.Pace, Patience: config.Patience}, project, recorder)
	if err != nil {
		return nil, err
	}
	return e, c.AddRunner(cluster.RunnerConfig{Token: e.RunnerToken(), Lease: runnerLease, Repository: project.Dir, ForgeToken: forge.Token, Agent: e.Agent()})
}

// runLoadAndFaults runs the load and the faults together, and returns once every fault has been undone.
func runLoadAndFaults(ctx context.Context, config Config, c *cluster.Cluster, l *load.Load, evening *load.Evening, recorder *history.Recorder) error {
	all, ctx := errgroup.WithContext(ctx)
	played, began := make(chan struct{}), time.Now()
	if plan := config.Faults; plan.Gap > 0 {
		plan.Seed = config.Seed
		all.Go(func() error { return faults.Inject(ctx, c, plan, recorder, played) })
	}
	if evening != nil {
		all.Go(func() error {
			evening.Play(ctx, played)
			return nil
		})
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
