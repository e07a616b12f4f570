package claude

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/errand/errand/internal/agent/proctree"
)

const (
	// maxLine is far more than Claude Code writes. It only keeps a broken program from using up the memory.
	maxLine = 256 << 20
	// exitGrace is how long Claude Code has to save its transcript and exit by itself.
	exitGrace = time.Second
)

// process is one Claude Code process, with its descendants.
type process struct {
	*proctree.Tree
	input  *outbox
	stdout *proctree.Output
	stderr tail
	exit   error
	tasks  sync.WaitGroup
}

// startProcess runs a command, with pipes for its three streams. The caller must call read.
func startProcess(c proctree.Command) (*process, error) {
	theirStdin, stdin, stdinErr := os.Pipe()
	stdout, theirStdout, stdoutErr := proctree.NewOutput()
	stderr, theirStderr, stderrErr := proctree.NewOutput()
	defer closeAll(theirStdin, theirStdout, theirStderr)
	p := &process{input: newOutbox(), stdout: stdout}
	err := errors.Join(stdinErr, stdoutErr, stderrErr)
	if err == nil {
		c.Stdin, c.Stdout, c.Stderr = theirStdin, theirStdout, theirStderr
		p.Tree, err = proctree.Start(c)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, fmt.Errorf("cannot start %s: %w", c.Path, err)
	}
	p.tasks.Go(func() {
		p.input.deliver(stdin)
		closeAll(stdin)
	})
	p.tasks.Go(func() {
		_, _ = io.Copy(&p.stderr, stderr)
		closeAll(stderr)
	})
	p.tasks.Go(func() {
		p.exit = p.Wait()
		p.input.close()
		closeAll(stdin)
		stdout.Drain()
		stderr.Drain()
	})
	return p, nil
}

// read passes on each line of output until the tree has ended, and then says how it did.
func (p *process) read(handle func([]byte)) error {
	lines := bufio.NewScanner(p.stdout)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		handle(lines.Bytes())
	}
	p.dismiss()
	p.tasks.Wait()
	closeAll(p.stdout)
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("wrote a line of more than %d MiB", maxLine>>20)
	}
	return p.exit
}

// dismiss ends the input, on which an idle Claude Code exits, and ends the tree soon whether or not it does.
func (p *process) dismiss() {
	p.input.close()
	time.AfterFunc(exitGrace, p.Stop)
}

func (p *process) request(id string, request object) {
	p.input.add(object{"type": "control_request", "request_id": id, "request": request})
}

func (p *process) respond(id string, response object) {
	p.input.add(object{"type": "control_response", "response": object{
		"subtype": "success", "request_id": id, "response": response,
	}})
}

func (p *process) refuse(id, reason string) {
	p.input.add(object{"type": "control_response", "response": object{
		"subtype": "error", "request_id": id, "error": reason,
	}})
}

func closeAll(closers ...io.Closer) {
	for _, c := range closers {
		_ = c.Close()
	}
}
