//go:build linux || darwin

package runner_test

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/testkit/apptest"
)

// puppets is a driver whose agents the test itself plays, for what a script cannot do.
type puppets struct {
	w       *world
	started chan *puppet
	unready error
}

func (w *world) usePuppets() *puppets {
	d := &puppets{w: w, started: make(chan *puppet, 8)}
	w.config.Driver = d
	return d
}

func (*puppets) Kind() string { return "puppet" }

func (d *puppets) Check(context.Context, agent.Job) error { return d.unready }

func (d *puppets) Start(_ context.Context, job agent.Job, host agent.Host) (agent.Run, error) {
	p := &puppet{Host: host, w: d.w, job: job, prompts: make(chan agent.Prompt, 8), result: make(chan string, 2)}
	d.started <- p
	return p, nil
}

func (d *puppets) next() *puppet { return receive(d.w, d.started) }

type puppet struct {
	agent.Host
	w       *world
	job     agent.Job
	prompts chan agent.Prompt
	result  chan string
	failure error // read once there is a result
	// lastWords runs after a stop, and before the run is over.
	lastWords             atomic.Pointer[func()]
	paused, deaf, refused atomic.Bool
}

func (p *puppet) write(name string) {
	require.NoError(p.w.t, os.WriteFile(filepath.Join(p.job.Dir, name), []byte(name+"\n"), 0o600))
}

func (p *puppet) finish(summary string) { p.result <- summary }

func (p *puppet) fail(err error) {
	p.failure = err
	p.finish("")
}

func (p *puppet) Wait() (string, error) {
	summary := <-p.result
	return summary, p.failure
}

func (p *puppet) Send(take func() (agent.Prompt, error)) error {
	if p.deaf.Load() {
		p.refused.Store(true)
		return agent.ErrNoMorePrompts
	}
	if p.paused.Load() {
		p.w.t.Error("a paused agent was sent a prompt")
	}
	prompt, err := take()
	if err == nil {
		p.prompts <- prompt
	}
	return err
}

func (p *puppet) Pause() error  { p.paused.Store(true); return nil }
func (p *puppet) Resume() error { p.paused.Store(false); return nil }

func (p *puppet) Stop() {
	go func() {
		if say := p.lastWords.Load(); say != nil {
			(*say)()
		}
		p.finish("")
	}()
}

func receive[T any](w *world, from <-chan T) (value T) {
	w.t.Helper()
	select {
	case value = <-from:
	case <-time.After(apptest.Patience):
		require.FailNow(w.t, "gave up waiting")
	}
	return value
}
