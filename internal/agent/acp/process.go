package acp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/agent/proctree"
	"github.com/errand/errand/internal/text"
)

const (
	// maxLine only keeps a broken program from using up the memory.
	maxLine = 256 << 20
	// exitGrace is how long an agent has to save its conversation and exit by itself.
	exitGrace = time.Second
)

// process is an agent's program, with its descendants.
type process struct {
	*proctree.Tree
	// lines is its output. It has no buffer, so an agent waits for a host that is behind.
	lines chan []byte
	// remarks is what it says outside the protocol, which explains a failure.
	remarks tail
	// exit is how it ended, once tasks are done.
	exit  error
	tasks sync.WaitGroup

	stdin   *os.File
	mu      sync.Mutex    // guards written
	written chan struct{} // closed once all that was queued is written
}

func startProcess(c proctree.Command) (*process, error) {
	theirStdin, stdin, stdinErr := os.Pipe()
	stdout, theirStdout, stdoutErr := proctree.NewOutput()
	stderr, theirStderr, stderrErr := proctree.NewOutput()
	defer closeAll(theirStdin, theirStdout, theirStderr)
	p := &process{lines: make(chan []byte), stdin: stdin, written: make(chan struct{})}
	close(p.written)
	err := errors.Join(stdinErr, stdoutErr, stderrErr)
	if err == nil {
		c.Stdin, c.Stdout, c.Stderr = theirStdin, theirStdout, theirStderr
		p.Tree, err = proctree.Start(c)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, fmt.Errorf("cannot start %s: %w", c.Path, err)
	}
	p.tasks.Go(func() { p.read(stdout) })
	p.tasks.Go(func() {
		_, _ = io.Copy(&p.remarks, stderr)
		closeAll(stderr)
	})
	p.tasks.Go(func() {
		p.exit = p.Wait()
		closeAll(stdin)
		stdout.Drain()
		stderr.Drain()
	})
	return p, nil
}

func (p *process) read(stdout io.ReadCloser) {
	defer close(p.lines)
	defer closeAll(stdout)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		p.lines <- bytes.Clone(lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		_, _ = fmt.Fprintf(&p.remarks, "\nIt wrote a line of more than %d MiB.", maxLine>>20)
	}
}

// write queues a line. A process that has gone is reported by its exit.
func (p *process) write(line []byte) {
	p.inOrder(func() { _, _ = p.stdin.Write(append(line, '\n')) })
}

// inOrder acts on the input after what is queued, so that nobody waits for an agent that is paused or busy.
func (p *process) inOrder(act func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, done := p.written, make(chan struct{})
	p.written = done
	go func() {
		defer close(done)
		<-before
		act()
	}()
}

// stopSoon ends the tree, if the agent has not exited after a moment.
func (p *process) stopSoon() { time.AfterFunc(exitGrace, p.Stop) }

// close ends the input, on which an agent exits, and returns when nothing is left of the tree.
func (p *process) close() {
	p.inOrder(func() { closeAll(p.stdin) })
	p.stopSoon()
	for line := range p.lines {
		p.remark(line)
	}
	p.tasks.Wait()
}

// remark keeps a line of output, unless it is the protocol's.
func (p *process) remark(line []byte) {
	if !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		_, _ = p.remarks.Write(append(line, '\n'))
	}
}

func closeAll(closers ...io.Closer) {
	for _, c := range closers {
		_ = c.Close()
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex // guards kept
	kept []byte
}

func (t *tail) Write(b []byte) (int, error) {
	const size = 2 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, b[max(0, len(b)-size):]...)
	t.kept = t.kept[max(0, len(t.kept)-size):]
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(text.Mend(string(t.kept)))
}
