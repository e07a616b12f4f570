package main

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// measureBuild times the README's first command from an empty build cache, with the modules downloaded, until the demo would start.
func measureBuild(ctx context.Context, l *lab) ([]row, error) {
	if l.quick {
		return nil, nil // It has no tiny size.
	}
	first, err := l.firstReleaseSource(ctx)
	if err != nil {
		return nil, err
	}
	command := func(source string, words ...string) func(context.Context, *lab) (samples, error) {
		return func(ctx context.Context, l *lab) (samples, error) {
			cache := filepath.Join(l.dir, newName())
			defer os.RemoveAll(cache)
			// "make bench" has set the variables that are unset here.
			args := append([]string{"-u", "GOGC", "-u", "GOMEMLIMIT", "-u", "GOFLAGS", "-u", "MAKEFLAGS", "GOCACHE=" + cache}, words...)
			began := time.Now()
			_, err := output(ctx, source, nil, "env", args...)
			return samples{time.Since(began).Seconds()}, err
		}
	}
	taken, err := alternate(ctx, l, "build", 1,
		side{"Errand", command(l.source, "make", "demo", "DEMOFLAGS=--help")}, side{firstRelease, command(first, "go", "run", "./cmd/errand", "demo", "--help")})
	if err != nil {
		return nil, err
	}
	return []row{{"The README's first command, which now skips optimising, from an empty build cache", "s", taken[0].median(), firstRelease, taken[1].median(), ratioAtMost(0.75)}}, nil
}
