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
	// MaxLine is far more than an agent writes. It only keeps a broken program from using up the memory.
	MaxLine = 256 << 20
	// exitGrace is how long a program has to save its work and exit by itself.
	exitGrace = time.Second
)

// Piped is a tree whose program is spoken to in lines, on its standard input and output.
type Piped struct {
	*Tree
	// Remarks has the end of its standard error.
	Remarks Tail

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
		_, _ = io.Copy(&p.Remarks, stderr)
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

// ReadLines passes on each line of output, which is valid until handle returns. It returns when nothing is left of
// the tree, and says how the program ended.
func (p *Piped) ReadLines(handle func(line []byte)) error {
	lines := bufio.NewScanner(p.stdout)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	for lines.Scan() {
		handle(lines.Bytes())
	}
	p.Dismiss()
	p.tasks.Wait()
	closeEach(p.stdout)
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("wrote a line of more than %d MiB", MaxLine>>20)
	}
	return p.exit
}

// WriteLine queues a line, which it then owns. A program that has gone is reported by its exit.
func (p *Piped) WriteLine(line []byte) {
	p.inOrder(func() { _, _ = p.stdin.Write(append(line, '\n')) })
}

// Dismiss ends the input after what is queued, on which an idle program exits, and ends the tree soon whether or not it does.
func (p *Piped) Dismiss() {
	p.EndInput()
	p.StopSoon()
}

// EndInput closes the program's standard input after what is queued.
func (p *Piped) EndInput() { p.inOrder(func() { closeEach(p.stdin) }) }

// StopSoon ends the tree, if the program has not exited after a moment.
func (p *Piped) StopSoon() { time.AfterFunc(exitGrace, p.Stop) }

// inOrder acts on the input after what is queued, so that nobody waits for a program that is paused or busy.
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
