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

// fakeDriver is a driver whose agents the test controls directly, for what a shell script cannot do.
type fakeDriver struct {
	w          *world
	started    chan *fakeAgent
	checkError error
}

func (w *world) useFakeAgents() *fakeDriver {
	d := &fakeDriver{w: w, started: make(chan *fakeAgent, 8)}
	w.config.Driver = d
	return d
}

func (*fakeDriver) Kind() string { return "puppet" }

func (d *fakeDriver) Check(context.Context, agent.Job) error { return d.checkError }

func (d *fakeDriver) Start(_ context.Context, job agent.Job, host agent.Host) (agent.Run, error) {
	p := &fakeAgent{Host: host, w: d.w, job: job, prompts: make(chan agent.Prompt, 8), result: make(chan string, 2)}
	d.started <- p
	return p, nil
}

func (d *fakeDriver) next() *fakeAgent { return receive(d.w, d.started) }

// fakeAgent is one run of a fakeDriver. The test calls its Host, and decides its result.
type fakeAgent struct {
	agent.Host
	w       *world
	job     agent.Job
	prompts chan agent.Prompt
	result  chan string
	failure error // read once there is a result
	// onStop runs after a stop, before the run ends.
	onStop                          atomic.Pointer[func()]
	paused, rejectsPrompts, refused atomic.Bool
}

func (p *fakeAgent) write(name string) {
	require.NoError(p.w.t, os.WriteFile(filepath.Join(p.job.Dir, name), []byte(name+"\n"), 0o600))
}

func (p *fakeAgent) finish(summary string) { p.result <- summary }

func (p *fakeAgent) fail(err error) {
	p.failure = err
	p.finish("")
}

func (p *fakeAgent) Wait() (string, error) {
	summary := <-p.result
	return summary, p.failure
}

func (p *fakeAgent) Send(take func() (agent.Prompt, error)) error {
	if p.rejectsPrompts.Load() {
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

func (p *fakeAgent) Pause() error  { p.paused.Store(true); return nil }
func (p *fakeAgent) Resume() error { p.paused.Store(false); return nil }

func (p *fakeAgent) Stop() {
	go func() {
		if say := p.onStop.Load(); say != nil {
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
