package agenttest

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
)

// NewJob returns a job with empty directories of its own, and no prompt.
func NewJob(t testing.TB, env []string) agent.Job {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return agent.Job{ExecutionID: rand.Text(), Dir: dir, StateDir: t.TempDir(), ScratchDir: t.TempDir(), Env: env}
}

// Run is a run under test. It is stopped when the test ends.
type Run struct {
	agent.Run
	*Host
	Job agent.Job

	done    chan struct{}
	summary string
	err     error
}

// Start starts a job as a new execution.
func Start(t testing.TB, driver agent.Driver, job agent.Job, host *Host) *Run {
	t.Helper()
	job.ExecutionID = rand.Text()
	host.mu.Lock()
	host.attempt = job.ExecutionID
	host.mu.Unlock()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // The run must outlive the context of its start.
	run, err := driver.Start(ctx, job, host)
	require.NoError(t, err)
	r := &Run{Run: run, Host: host, Job: job, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.summary, r.err = run.Wait()
		host.mu.Lock()
		defer host.mu.Unlock()
		host.over = true
	}()
	t.Cleanup(func() {
		run.Stop()
		Eventually(t, "the stopped run to end", r.Over)
	})
	return r
}

// Over reports whether the run has ended.
func (r *Run) Over() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Wait is [agent.Run.Wait], but may be called many times, and fails the test if the run hangs.
func (r *Run) Wait() (summary string, err error) {
	r.t.Helper()
	Eventually(r.t, "the run to end", r.Over)
	return r.summary, r.err
}

// Completes waits for the run to succeed, and returns its summary.
func (r *Run) Completes() string {
	r.t.Helper()
	summary, err := r.Wait()
	require.NoError(r.t, err)
	return summary
}

// Fails waits for the run to fail, and returns why.
func (r *Run) Fails() *agent.Error {
	r.t.Helper()
	_, err := r.Wait()
	var failure *agent.Error
	require.ErrorAs(r.t, err, &failure)
	return failure
}

// MustSend sends a prompt, and fails the test if the run does not accept it.
func (r *Run) MustSend(prompt agent.Prompt) {
	r.t.Helper()
	require.NoError(r.t, r.Send(func() (agent.Prompt, error) { return prompt, nil }))
}

// Path returns the path of a file in the run's directory.
func (r *Run) Path(name string) string { return filepath.Join(r.Job.Dir, name) }

// File returns the content of a file in the run's directory, which is empty if there is none.
func (r *Run) File(name string) string {
	data, _ := os.ReadFile(r.Path(name))
	return string(data)
}

// Has reports whether a file exists in the run's directory.
func (r *Run) Has(name string) bool {
	_, err := os.Stat(r.Path(name))
	return err == nil
}

// Touch creates a file in the run's directory, for a script that waits for it.
func (r *Run) Touch(name string) {
	r.t.Helper()
	require.NoError(r.t, os.WriteFile(r.Path(name), nil, 0o600))
}
