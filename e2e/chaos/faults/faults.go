//go:build linux

// Package faults injects a seeded series of faults into a cluster, and records those that took effect.
package faults

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/e2e/chaos/cluster"
	"github.com/errand/errand/e2e/chaos/history"
)

// atOnce is how many faults may overlap.
const atOnce = 4

// Plan says which faults to inject, and how often.
type Plan struct {
	Seed uint64
	// Kinds are the kinds to choose from. Empty means all kinds.
	Kinds []string
	// Gap is the mean time from one fault's start to the next one's, and Length the mean time that one lasts.
	Gap, Length time.Duration
}

// Inject injects faults until stop is closed, and returns once all of them are undone. The seed determines their
// kinds, targets, gaps and lengths. The kinds are shuffled, so each is used once before any is used again.
func Inject(ctx context.Context, c *cluster.Cluster, plan Plan, recorder *history.Recorder, stop <-chan struct{}) error {
	all, kinds := catalogueOf(c), plan.Kinds
	if len(kinds) == 0 {
		kinds = slices.Sorted(maps.Keys(all))
	}
	targets := map[string]*sync.Mutex{}
	for _, kind := range kinds {
		if len(all[kind]) == 0 {
			return fmt.Errorf("this cluster cannot have the fault %q", kind)
		}
		for _, o := range all[kind] {
			targets[o.target] = &sync.Mutex{}
		}
	}
	random := rand.New(rand.NewPCG(plan.Seed, ^uint64(0))) //nolint:gosec // it must repeat
	around := func(mean time.Duration) time.Duration { return mean/4 + time.Duration(random.Int64N(int64(mean*3/2))) }

	underWay, ctx := errgroup.WithContext(ctx)
	underWay.SetLimit(atOnce)
	for {
		for _, i := range random.Perm(len(kinds)) {
			select {
			case <-stop:
				return underWay.Wait()
			case <-ctx.Done():
				return underWay.Wait()
			case <-time.After(around(plan.Gap)):
			}
			options := all[kinds[i]]
			o, length := options[random.IntN(len(options))], around(plan.Length)
			underWay.Go(func() error {
				targets[o.target].Lock()
				defer targets[o.target].Unlock()
				f := history.Fault{Kind: kinds[i], Target: o.target, Began: time.Now()}
				tookEffect, err := o.inject(ctx, length)
				if err != nil {
					return fmt.Errorf("%s: %w", f.Kind, err)
				}
				if f.Ended = time.Now(); tookEffect {
					recorder.With(func(h *history.History) { h.Faults = append(h.Faults, f) })
				}
				return nil
			})
		}
	}
}
