//go:build linux

// Chaos runs the fault harness: "chaos seeds", "chaos breaks" or "chaos soak". The Makefile has a target for each.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/e2e/chaos"
	"github.com/errand/errand/e2e/chaos/breaks"
	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/cluster"
	"github.com/errand/errand/e2e/chaos/faults"
	"github.com/errand/errand/e2e/chaos/soak"
)

var (
	seed        = flag.Uint64("seed", 1, "the first seed")
	seeds       = flag.Uint64("seeds", 1, "how many seeds to run")
	parallel    = flag.Int("parallel", max(1, runtime.NumCPU()/2), "how many seeds or breaks run side by side; each can keep two cores busy")
	duration    = flag.Duration("duration", 20*time.Minute, "how long the soak lasts")
	redisServer = flag.String("redis-server", "redis-server", "the Redis `program`")
	executions  = flag.Int("executions", 1000, "the least number of executions in each seed")
	gap         = flag.Duration("gap", time.Second, "the mean time between the starts of two faults")
	only        = flag.String("only", "", "run only the breaks whose names have this `text`")
	binary      = flag.String("errand", "", "the `program` for seeds and soak (default: build it)")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func run() error {
	command := map[string]func(context.Context, string) error{"seeds": runSeeds, "breaks": runBreaks, "soak": runSoak}[flag.Arg(0)]
	if command == nil || flag.NArg() != 1 || *seeds < 1 || *parallel < 1 || *gap <= 0 || *duration < time.Second {
		return errors.New("give positive flags, and then one of seeds, breaks and soak")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "errand-chaos-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return command(ctx, dir)
}

func product(ctx context.Context, dir string) (string, error) {
	if *binary != "" {
		return *binary, nil
	}
	return cluster.Build(ctx, dir)
}

func runSeeds(ctx context.Context, dir string) error {
	program, err := product(ctx, dir)
	if err != nil {
		return err
	}
	var (
		mu      sync.Mutex // guards results, failed and the output
		results []*chaos.Result
		failed  []uint64
		all     errgroup.Group
	)
	all.SetLimit(*parallel)
	for n := *seed; n < *seed+*seeds && ctx.Err() == nil; n++ {
		all.Go(func() error {
			began := time.Now()
			config := chaos.Full(n, program, *redisServer)
			config.Floor.Executions, config.Faults.Gap = *executions, *gap
			result, err := chaos.Run(ctx, config)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				fmt.Printf("seed %d could not be judged: %v\n", n, err)
			} else {
				results = append(results, result)
				fmt.Printf("%3.0fs %s\n", time.Since(began).Seconds(), result)
			}
			if err != nil || len(result.Violations) > 0 {
				failed = append(failed, n)
				fmt.Printf("  to repeat: make chaos SEED=%d SEEDS=1\n", n)
			}
			return nil
		})
	}
	_ = all.Wait()
	if chaos.PrintTotals(os.Stdout, results); len(failed) > 0 {
		return fmt.Errorf("these seeds failed: %v", failed)
	}
	return ctx.Err()
}

func runBreaks(ctx context.Context, dir string) error {
	var all errgroup.Group
	all.SetLimit(*parallel)
	failures := make([]error, len(breaks.All))
	for i, b := range breaks.All {
		if !strings.Contains(b.Name, *only) {
			continue
		}
		all.Go(func() error {
			failures[i] = runBreak(ctx, dir, b)
			return nil
		})
	}
	_ = all.Wait()
	return errors.Join(failures...)
}

func runBreak(ctx context.Context, parent string, b breaks.Break) error {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	program, err := b.Build(ctx, dir)
	if err != nil {
		return err
	}
	config := chaos.Full(*seed, program, *redisServer)
	config.Floor, config.Faults.Kinds = check.Floor{Executions: 100, Faults: 12}, b.Faults
	config.Webhooks, config.Pace, config.Patience = false, 150*time.Millisecond, 30*time.Second
	if config.Evening = b.InRepository; b.InRepository {
		config.Floor.Executions, config.Floor.Faults, config.Pace = 1, 8, time.Second // The other load has no part in it.
	}
	result, err := chaos.Run(ctx, config)
	if err != nil {
		return err
	}
	caught := slices.DeleteFunc(slices.Clone(result.Violations), func(v check.Violation) bool { return v.Kind != b.Caught })
	if len(caught) == 0 {
		return fmt.Errorf("the checker found no %s when %s\n%s", b.Caught, b.Name, result)
	}
	fmt.Printf("caught: %s\n  %d of %d violations are like this one. %s\n", b.Name, len(caught), len(result.Violations), caught[0])
	return os.RemoveAll(result.Dir)
}

func runSoak(ctx context.Context, dir string) error {
	program, err := product(ctx, dir)
	if err != nil {
		return err
	}
	var series []soak.Series
	config := chaos.Full(*seed, program, *redisServer)
	config.Faults, config.Pace, config.Evening = faults.Plan{}, 300*time.Millisecond, false
	config.Floor = check.Floor{Executions: int(*duration / time.Second)}
	config.Watch = func(ctx context.Context, c *cluster.Cluster) (err error) {
		series, err = soak.Sample(ctx, c, *duration)
		return err
	}
	result, err := chaos.Run(ctx, config)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n\n", result)
	switch flat := soak.Judge(os.Stdout, series); {
	case len(result.Violations) > 0:
		return errors.New("the checker found violations")
	case !flat:
		return errors.New("a process grew")
	}
	return nil
}
