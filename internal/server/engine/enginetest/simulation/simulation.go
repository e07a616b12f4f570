package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

const (
	// stepsPerWorld is how many random actions a world takes before it is drained.
	stepsPerWorld = 600
	// maxTopics is how many tasks and lone sessions a world has at once. A few make actions meet more often.
	maxTopics = 6
	// stepsShown is how many of the last steps a failure prints.
	stepsShown = 40
)

// Totals say how much was simulated.
type Totals struct {
	Worlds, Steps, Executions, Refusals, Repeats int
	// Capped counts the executions that a daily cap halted.
	Fixes, Rollbacks, Capped int
	Landings, Feedback       int
	// Released counts the dependencies that were waited for to their end.
	Released   int
	Deliveries int
}

// Add adds other totals to these.
func (t *Totals) Add(other Totals) {
	t.Worlds += other.Worlds
	t.Steps += other.Steps
	t.Executions += other.Executions
	t.Refusals += other.Refusals
	t.Repeats += other.Repeats
	t.Fixes += other.Fixes
	t.Rollbacks += other.Rollbacks
	t.Capped += other.Capped
	t.Landings += other.Landings
	t.Feedback += other.Feedback
	t.Released += other.Released
	t.Deliveries += other.Deliveries
}

// action is something that a person, a bot or the server may do next. It does nothing if it finds nothing to act on.
type action struct {
	name string
	// weight is how often it is picked, compared with the others.
	weight int
	do     func(*simulation)
}

// lottery has each action as many times as its weight.
var lottery = func() (tickets []action) {
	for _, a := range slices.Concat(peopleActions, botActions, serverActions, landingActions, dependencyActions, triggerActions) {
		tickets = append(tickets, slices.Repeat([]action{a}, a.weight)...)
	}
	return tickets
}()

type simulation struct {
	*enginetest.World
	ledger
	random *rand.Rand
	totals Totals

	bots     []id.ID
	workers  []worker
	claims   []*claim
	lastText int

	// delayed have not reached the server yet, and repeatable have succeeded and may come again.
	delayed, repeatable []*call
	pastJobs            []engine.Job
	isDraining          bool

	steps []*step
}

// step is what one action did.
type step struct {
	name    string
	at      time.Time
	subject id.ID
	refusal error
	commits []*engine.Effects
}

// Run simulates one world. Its error names the broken promise, the seed and the last steps.
func Run(seed uint64) (totals Totals, err error) {
	s := &simulation{World: enginetest.NewWorld(seed), ledger: newLedger(), random: rand.New(rand.NewPCG(seed, 1))} //nolint:gosec // it must repeat
	s.OnCommit = func(effects *engine.Effects) {
		if len(effects.Writes)+len(effects.Events)+len(effects.SetJobs)+len(effects.CancelJobs)+len(effects.Calls) > 0 {
			s.current().commits = append(s.current().commits, effects)
		}
	}
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case violation:
			err = s.failure(seed, string(caught))
		default:
			err = s.failure(seed, fmt.Sprintf("panic: %v\n%s", caught, debug.Stack()))
		}
	}()
	s.Person.IsAdmin = true
	s.addBots()
	for range stepsPerWorld {
		a := pick(s, lottery)
		s.step(a.name, func() { a.do(s) })
	}
	s.drain()
	s.totals.Worlds = 1
	return s.totals, nil
}

// step does one thing, and checks the invariants.
func (s *simulation) step(name string, do func()) {
	current := &step{name: name, at: s.Now}
	s.steps = append(s.steps, current)
	if do(); current.subject == "" && len(current.commits) == 0 && s.Now.Equal(current.at) {
		s.steps = s.steps[:len(s.steps)-1]
		return
	}
	s.totals.Steps++
	s.check(current)
}

func (s *simulation) current() *step { return s.steps[len(s.steps)-1] }

// violation is the panic that ends a world whose promise is broken.
type violation string

func violate(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

var leadingZeros = regexp.MustCompile(`_0+`)

func (s *simulation) failure(seed uint64, what string) error {
	var b strings.Builder
	for _, step := range s.steps[max(0, len(s.steps)-stepsShown):] {
		fmt.Fprintf(&b, "%10s  %s %s", step.at.Sub(enginetest.Epoch), step.name, step.subject)
		if step.refusal != nil {
			fmt.Fprintf(&b, " refused: %v", step.refusal)
		}
		for _, commit := range step.commits {
			for _, e := range commit.Events {
				fmt.Fprintf(&b, "\n%14s%s (%s)", "", enginetest.Describe(e), cmp.Or(e.ExecutionID, e.SessionID, e.TaskID))
			}
		}
		b.WriteByte('\n')
	}
	return errors.New(leadingZeros.ReplaceAllString(
		fmt.Sprintf("seed %d: %s\nreplay it with: make simulate SEED=%[1]d EXECUTIONS=1\nthe last steps:\n%[3]s", seed, what, &b), "_"))
}

// pick returns one of the choices, or zero if there are none.
func pick[T any](s *simulation, choices []T) (choice T) {
	if len(choices) > 0 {
		choice = choices[s.random.IntN(len(choices))]
	}
	return choice
}

func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// unique returns a text that was never used before, so that the ledger can follow it wherever it goes.
func (s *simulation) unique(kind string) string {
	s.lastText++
	return kind + " " + strconv.Itoa(s.lastText)
}
