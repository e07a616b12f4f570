// Package checkrun runs one check's or condition's command. It does so as an [agent.Driver], so that a check is confined, paused, stopped
// and cleaned up exactly as an agent is.
package checkrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/sandbox"
)

// ErrFailed means that a check ran to its end and did not pass. After any other error, nothing is known about the files.
var ErrFailed = errors.New("the check failed")

// cannotRun has the exit statuses with which sh says that a program is not executable or not found, and cmd the latter.
var cannotRun = []int{126, 127, 9009}

// Driver runs a check. The summary of its run is the end of the check's output, whatever the result.
type Driver struct {
	check checks.Check
	path  string
	args  []string
	// A condition gets input, and its standard error is kept apart.
	isCondition bool
	input       string
}

// New looks up the shell. With -e, a command of several lines fails at the first that does.
func New(check checks.Check) (d *Driver, err error) {
	shell, args := "sh", []string{"-e", "-c", check.Command}
	if runtime.GOOS == "windows" {
		shell, args = "cmd", []string{"/C", strings.Join(strings.FieldsFunc(check.Command, func(r rune) bool { return r == '\n' }), " && ")}
	}
	d = &Driver{check: check, args: args}
	d.path, err = agent.FindProgram(shell, "install it")
	return d, err
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return "check" }

// Check implements [agent.Driver].
func (*Driver) Check(context.Context, agent.Job) error { return nil }

// DefaultSandbox implements [agent.Local].
func (*Driver) DefaultSandbox() sandbox.Level { return sandbox.Basic }

// Needs implements [agent.Local]. A check gets neither the agent's login nor its model's key.
func (d *Driver) Needs([]string, string) sandbox.Needs {
	return sandbox.Needs{Program: []string{d.path}}
}

// Start implements [agent.Driver].
func (d *Driver) Start(_ context.Context, job agent.Job, _ agent.Host) (agent.Run, error) {
	stdout, err := newCapture()
	if err != nil {
		return nil, err
	}
	defer stdout.closeWriter()
	stderr := stdout
	if d.isCondition {
		if stderr, err = newCapture(); err != nil {
			return nil, err
		}
		defer stderr.closeWriter()
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdin.Close() }()
	go func() {
		_, _ = input.WriteString(d.input) // The command need not read it.
		_ = input.Close()
	}()
	tree, err := proctree.Start(job.Sandbox.Confine(proctree.Command{
		Tree: job.ExecutionID, Path: d.path, Args: d.args, Dir: job.Dir, Env: job.Env, Stdin: stdin, Stdout: stdout.writer, Stderr: stderr.writer,
	}))
	if err != nil {
		return nil, err
	}

	r := &run{Tree: tree, job: job, timeout: d.check.Timeout, stdout: stdout, stderr: stderr, deadline: time.Now().Add(d.check.Timeout)}
	r.timer = time.AfterFunc(r.timeout, func() {
		r.timedOut.Store(true)
		tree.Stop()
	})
	return r, nil
}

// run is a running check. Its timeout does not count the time for which it is paused.
type run struct {
	*proctree.Tree
	job agent.Job
	// stdout and stderr are the same for a check.
	stdout, stderr *capture

	timeout            time.Duration
	timer              *time.Timer
	deadline, pausedAt time.Time
	timedOut           atomic.Bool
}

func (*run) Send(func() (agent.Prompt, error)) error { return agent.ErrNoMorePrompts }

func (r *run) Pause() error {
	err := r.Tree.Pause()
	if err == nil {
		r.timer.Stop()
		r.pausedAt = time.Now()
	}
	return err
}

func (r *run) Resume() error {
	r.deadline = r.deadline.Add(time.Since(r.pausedAt))
	r.timer.Reset(time.Until(r.deadline))
	return r.Tree.Resume()
}

func (r *run) Wait() (output string, err error) {
	if output, err = r.waitForExit(); r.stderr == r.stdout {
		return output, err
	}
	return output, answerOf(err, r.stderr.finish(r.job.Masker))
}

func (r *run) waitForExit() (output string, err error) {
	err = r.Tree.Wait()
	timedOut := r.timedOut.Load()
	r.timer.Stop()
	output = r.stdout.finish(r.job.Masker)
	if notice := r.job.Sandbox.TakeNotice(); notice != "" && err != nil {
		output = AddLine(output, notice)
	}
	switch exit, exited := errors.AsType[*proctree.ExitError](err); {
	case timedOut:
		return output, fmt.Errorf("it did not finish within %s; if it needs longer, give it a timeout in %s", checks.FormatTimeout(r.timeout), checks.FileName)
	case exited && slices.Contains(cannotRun, exit.Status):
		return output, fmt.Errorf("it %w, which means that a program was not found or is not executable; check the command, and the runner's PATH", err)
	case exited:
		return output, fmt.Errorf("%w: it %w", ErrFailed, err)
	case err != nil:
		return output, fmt.Errorf("it %w", err)
	}
	return output, nil
}
