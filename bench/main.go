// Bench runs Errand and its peers on this machine, one at a time, and prints a Markdown table of their ratios. It
// fails only if a measurement could not be made. A missed goal is just reported.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// measure is a benchmark that produces rows of the table, once for each of -runs. It checks that the work was done, and leaves nothing
// running.
type measure struct {
	name string
	run  func(context.Context, *lab) ([]row, error)
}

var measures = []measure{
	{"dispatch", repeated(measureDispatch)},
	{"dispatch-floor", repeated(measureDispatchFloor)},
	{"runs", repeated(measureRuns)},
	{"step", repeated(measureStep)},
	{"fanout", repeated(measureFanout)},
	{"followers", repeated(measureFollowers)},
	{"statements", repeated(measureStatements)},
	{"backlog", measureBacklog},
	{"schedules", repeated(measureSchedules)},
	{"release", repeated(measureRelease)},
	{"agents", repeated(measureAgents)},
	{"session", measureSession},
	{"claude", repeated(measureClaude)},
	{"agents-floor", repeated(measureAgentsFloor)},
	{"claude-floor", repeated(measureClaudeFloor)},
	{"idle", repeated(measureIdle)},
	{"history", measureHistory},
	{"build", repeated(measureBuild)},
}

// repeated makes a whole measure anew for each run. One that is slow to set up calls lab.repeat itself.
func repeated(once func(context.Context, *lab) ([]row, error)) func(context.Context, *lab) ([]row, error) {
	return func(ctx context.Context, l *lab) ([]row, error) {
		return l.repeat(func() ([]row, error) { return once(ctx, l) })
	}
}

// measureTimeout ends a run that is waiting for something that was lost.
const measureTimeout = 20 * time.Minute

func main() {
	if args := os.Args[1:]; len(args) == 6 && args[0] == childMark {
		note("%v", serveAsChild(args[1], args[2], args[3], args[4], args[5]))
		os.Exit(1)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		note("bench: %v", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	l := &lab{}
	flag.StringVar(&l.binary, "errand", "", "the `path` of an errand program to measure, in place of a new build")
	flag.BoolVar(&l.quick, "quick", false, "use tiny sizes, which show only that the measures work")
	flag.IntVar(&l.loops, "loops", 16, "how many runs each side has under way at once")
	flag.IntVar(&l.runs, "runs", 1, "how many times in a row to make each measure")
	only := flag.String("only", "", "the `measures` to make, with commas between (default: all)")
	flag.Parse()
	if runtime.GOOS != "linux" {
		return errors.New("the measures read /proc; run them on Linux")
	}
	chosen, err := choose(*only)
	switch {
	case err != nil:
		return err
	case flag.NArg() > 0:
		return fmt.Errorf("%q is no flag; to choose measures, use -only", flag.Arg(0))
	case l.loops < 1 || l.runs < 1:
		return errors.New("-loops and -runs must be 1 or more")
	case l.binary != "":
		if _, err := exec.LookPath(l.binary); err != nil {
			return fmt.Errorf("-errand: %w", err)
		}
	}
	// This process is every side's client, so its garbage collection should take little CPU from them. The peers that
	// run inside it benefit too.
	debug.SetGCPercent(400)

	defer l.close()
	if err := l.open(ctx); err != nil {
		return err
	}
	var (
		rows     []row
		failures []error
	)
	for _, m := range chosen {
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, time.Duration(l.runs)*measureTimeout)
		made, err := m.run(limited, l)
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
			continue
		}
		rows = append(rows, made...)
		note("%s: took %.0f s", m.name, time.Since(began).Seconds())
	}
	printSetting(ctx, l)
	printTable(rows)
	fmt.Println("\nThe peers do other work than Errand; docs/figures.md says how it differs.")
	return errors.Join(failures...)
}

func choose(only string) (chosen []measure, _ error) {
	if only == "" {
		return measures, nil
	}
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	for name := range strings.SplitSeq(only, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("-only: %q is no measure; choose from %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, measures[i])
	}
	return chosen, nil
}

// note writes a line that is not part of the table.
func note(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
