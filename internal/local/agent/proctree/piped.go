package proctree

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// MaxLine is far longer than any line that an agent writes. It only keeps a broken program from exhausting memory.
	MaxLine = 256 << 20
	// exitGrace is how long a program has to save its work and exit by itself.
	exitGrace = time.Second
)

// Piped is a process tree with a line-based protocol on the program's standard input and output.
type Piped struct {
	*Tree
	// StderrTail holds the end of the program's standard error.
	StderrTail Tail

	stdin  *os.File
	stdout *Output
	exit   error // set once tasks are done
	tasks  sync.WaitGroup

	mu      sync.Mutex    // guards written
	written chan struct{} // closed once all that was queued is written
}

// StartPiped is [Start] with pipes in place of the command's three streams. The caller must call ReadLines.
func StartPiped(c Command) (*Piped, error) {
	theirStdin, stdin, stdinErr := os.Pipe()
	stdout, theirStdout, stdoutErr := NewOutput()
	stderr, theirStderr, stderrErr := NewOutput()
	defer closeEach(theirStdin, theirStdout, theirStderr)
	p := &Piped{stdin: stdin, stdout: stdout, written: make(chan struct{})}
	close(p.written)
	err := errors.Join(stdinErr, stdoutErr, stderrErr)
	if err == nil {
		c.Stdin, c.Stdout, c.Stderr = theirStdin, theirStdout, theirStderr
		p.Tree, err = Start(c)
	}
	if err != nil {
		closeEach(stdin, stdout, stderr)
		return nil, fmt.Errorf("cannot start %s: %w", c.Path, err)
	}
	p.tasks.Go(func() {
		_, _ = io.Copy(&p.StderrTail, stderr)
		closeEach(stderr)
	})
	p.tasks.Go(func() {
		p.exit = p.Wait()
		closeEach(stdin)
		stdout.Drain()
		stderr.Drain()
	})
	return p, nil
}

// ReadLines calls handle for each line of output. The line is valid only until handle returns. ReadLines returns when
// the whole tree is gone, with the program's exit error.
func (p *Piped) ReadLines(handle func(line []byte)) error {
	lines := bufio.NewScanner(p.stdout)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	for lines.Scan() {
		handle(lines.Bytes())
	}
	p.Shutdown()
	p.tasks.Wait()
	closeEach(p.stdout)
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("wrote a line of more than %d MiB", MaxLine>>20)
	}
	return p.exit
}

// WriteLine queues a line, and takes ownership of the slice. Write errors are ignored, since ReadLines reports the
// program's exit.
func (p *Piped) WriteLine(line []byte) {
	p.inOrder(func() { _, _ = p.stdin.Write(append(line, '\n')) })
}

// Shutdown closes standard input after the queued lines, which makes an idle program exit. It ends the tree shortly
// afterwards in any case.
func (p *Piped) Shutdown() {
	p.EndInput()
	p.StopSoon()
}

// EndInput closes the program's standard input after what is queued.
func (p *Piped) EndInput() { p.inOrder(func() { closeEach(p.stdin) }) }

// StopSoon ends the tree, if the program has not exited after a moment.
func (p *Piped) StopSoon() { time.AfterFunc(exitGrace, p.Stop) }

// inOrder runs act in the background after the queued writes, so that callers never block on a paused or busy program.
func (p *Piped) inOrder(act func()) {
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

func closeEach(closers ...io.Closer) {
	for _, c := range closers {
		_ = c.Close()
	}
}
