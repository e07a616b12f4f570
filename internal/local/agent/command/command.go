// Package command is the driver that makes any program an agent. The program gets the prompt on standard input,
// its output becomes the log, and exit status 0 completes the execution.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/sandbox"
)

// Kind is this driver's name.
const Kind = "command"

// Driver runs one program for every job.
type Driver struct {
	path string
	args []string
}

// New looks up a program on the PATH or from the current directory, so that a missing one is reported at startup
// instead of failing a task.
func New(program string, args ...string) (*Driver, error) {
	path, err := agent.FindProgram(program, "install it")
	if err != nil {
		return nil, err
	}
	return &Driver{path: path, args: args}, nil
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return Kind }

// DefaultSandbox implements [agent.Local].
func (*Driver) DefaultSandbox() sandbox.Level { return sandbox.Basic }

// Needs implements [agent.Local].
func (d *Driver) Needs([]string, string) sandbox.Needs {
	return sandbox.Needs{Program: append([]string{d.path}, d.args...)}
}

// Check implements [agent.Driver]. It does nothing: [New] has checked all that can be checked without running the program.
func (*Driver) Check(context.Context, agent.Job) error { return nil }

// Start implements [agent.Driver].
func (d *Driver) Start(_ context.Context, job agent.Job, host agent.Host) (agent.Run, error) {
	env, quota, err := retrySettings(job)
	if err != nil {
		return nil, err
	}
	stdin, err := promptFile(job)
	if err != nil {
		return nil, fmt.Errorf("cannot write the prompt for %s: %w", d.path, err)
	}
	defer func() { _ = stdin.Close() }()
	// One pipe for both streams keeps their lines in the order in which they were written.
	output, stdout, err := proctree.NewOutput()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdout.Close() }()

	tree, err := proctree.Start(job.Sandbox.Confine(proctree.Command{
		Tree: job.ExecutionID, Path: d.path, Args: d.args, Dir: job.Dir, Env: env,
		Stdin: stdin, Stdout: stdout, Stderr: stdout,
	}))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start %s: %w", d.path, err), output.Close())
	}
	r := &run{Tree: tree, name: filepath.Base(d.path), quota: quota, promptPath: stdin.Name(), output: output}
	r.streams.Go(func() {
		relay(r.output, job.Masker, func(masked string) {
			_, _ = r.tail.Write([]byte(masked))
			host.Message(agent.Message{Kind: agent.Log, Body: masked})
		})
		_ = output.Close()
	})
	return r, nil
}

// promptFile writes the prompt to a file, and opens that for reading. A pipe would be unsafe: if the runner died while
// writing to it, the program would act on a partial prompt until it was ended.
func promptFile(job agent.Job) (*os.File, error) {
	f, err := os.CreateTemp(job.StateDir, "prompt-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(f.Name())
	if _, err = f.WriteString(job.Prompt.WithPaths()); err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// run is a running program. Its Pause, Resume and Stop are those of the embedded process tree.
type run struct {
	*proctree.Tree
	name       string
	quota      quotaFile
	promptPath string
	output     *proctree.Output
	tail       proctree.Tail // the end of the output, after masking, so that truncation cannot split a secret
	streams    sync.WaitGroup
}

// Send always fails, since the program's standard input ends after its first prompt.
func (*run) Send(func() (agent.Prompt, error)) error { return agent.ErrNoMorePrompts }

func (r *run) Wait() (summary string, err error) {
	err = r.Tree.Wait()
	_ = os.Remove(r.promptPath) // Windows cannot remove the file while it is open.
	r.output.Drain()
	r.streams.Wait()
	if err != nil {
		failure := r.failure(err)
		if lines := lastLines(r.tail.String()); lines != "" {
			failure.Message += ":\n" + lines
		}
		return "", failure
	}
	return "", nil
}

// lastLines returns the last few lines that are not blank. Each state of a progress display counts as one.
func lastLines(output string) string {
	const most = 5
	lines := slices.DeleteFunc(strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' }), text.Blank)
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
