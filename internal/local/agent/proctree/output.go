package proctree

import (
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	// drainWait and drainLimit bound what is read once the tree has ended. The limit is the most that a pipe holds.
	drainWait  = time.Second
	drainLimit = 1 << 20
)

// Output reads a program's output. It cannot wait for all writers to close the pipe, because the program may have
// passed it to a process outside its tree, as ssh does for a shared connection.
type Output struct {
	file     *os.File
	draining atomic.Bool
	drained  int
}

// NewOutput returns a pipe's two ends. The caller gives the second to a [Command], and closes both.
func NewOutput() (*Output, *os.File, error) {
	r, w, err := os.Pipe()
	return &Output{file: r}, w, err
}

// Close closes the reading end.
func (o *Output) Close() error { return o.file.Close() }

// Drain makes Read end after what the pipe already holds. Call it once the tree has ended.
func (o *Output) Drain() {
	o.draining.Store(true)
	_ = o.file.SetReadDeadline(time.Now().Add(drainWait))
}

func (o *Output) Read(b []byte) (int, error) {
	if !o.draining.Load() {
		return o.file.Read(b)
	}
	if o.drained >= drainLimit {
		return 0, io.EOF
	}
	// Each read gets its own deadline, so that a slow reader loses nothing.
	_ = o.file.SetReadDeadline(time.Now().Add(drainWait))
	n, err := o.file.Read(b)
	o.drained += n
	return n, err
}
