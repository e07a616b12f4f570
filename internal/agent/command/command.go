// Package command is the driver that makes any program an agent. The program gets the prompt on standard input,
// its output becomes the log, and exit status 0 completes the execution.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/agent/proctree"
)

// Kind is this driver's name.
const Kind = "command"

// Driver runs one program for every job.
type Driver struct {
	path string
	args []string
}

// New finds a program now, on the PATH or from the current directory, so that a missing one fails no task.
func New(program string, args ...string) (*Driver, error) {
	path, err := exec.LookPath(program)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("the agent's program %q is not on the PATH; install it, or give its path", program)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the agent's program %q does not exist; check its path", program)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("the agent's program %q is not executable; run chmod +x on it", program)
	case err != nil:
		return nil, fmt.Errorf("cannot use %q as the agent's program: %w", program, errors.Unwrap(err))
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	return &Driver{path: path, args: args}, nil
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return Kind }

// Start implements [agent.Driver].
func (d *Driver) Start(_ context.Context, job agent.Job, report agent.Reporter) (agent.Run, error) {
	stdin, prompt, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdin.Close() }()
	// One pipe for both streams keeps their lines in the order in which they were written.
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, prompt.Close())
	}
	defer func() { _ = stdout.Close() }()

	tree, err := proctree.Start(proctree.Command{
		Tree: job.ExecutionID, Path: d.path, Args: d.args, Dir: job.Dir, Env: job.Env,
		Stdin: stdin, Stdout: stdout, Stderr: stdout,
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start %s: %w", d.path, err), prompt.Close(), output.Close())
	}
	r := &run{Tree: tree, name: filepath.Base(d.path), prompt: prompt, output: &pipe{file: output}}
	r.streams.Go(func() {
		_, _ = io.WriteString(prompt, job.Prompt) // A program need not read its prompt.
		_ = prompt.Close()
	})
	r.streams.Go(func() {
		relay(r.output, func(text string) { report.Message(agent.Message{Kind: agent.Log, Body: text}) })
		_ = output.Close()
	})
	return r, nil
}

// run takes Pause, Resume and Stop from its tree.
type run struct {
	*proctree.Tree
	name    string
	prompt  *os.File
	output  *pipe
	streams sync.WaitGroup
}

func (r *run) Wait() error {
	err := r.Tree.Wait()
	_ = r.prompt.Close()
	r.output.drain()
	r.streams.Wait()
	if err == nil {
		return nil
	}
	failure := &agent.Error{Message: r.name + " " + err.Error()}
	if exit, ok := errors.AsType[*proctree.ExitError](err); ok && exit.Signal != "" {
		failure.Details = map[string]any{"signal": exit.Signal}
	} else if ok {
		failure.Details = map[string]any{"exitStatus": exit.Status}
	}
	return failure
}
