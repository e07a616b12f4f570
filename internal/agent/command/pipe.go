package command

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

// pipe reads a program's output. Its end cannot be left to the writers: the program may have handed the pipe to a
// process outside its tree, as ssh does to a shared connection.
type pipe struct {
	file     *os.File
	draining atomic.Bool
	drained  int
}

// drain makes Read end after what the pipe already holds.
func (p *pipe) drain() {
	p.draining.Store(true)
	_ = p.file.SetReadDeadline(time.Now().Add(drainWait))
}

func (p *pipe) Read(b []byte) (int, error) {
	if !p.draining.Load() {
		return p.file.Read(b)
	}
	if p.drained >= drainLimit {
		return 0, io.EOF
	}
	// Each read gets its own deadline, so that a reader that was held up loses nothing.
	_ = p.file.SetReadDeadline(time.Now().Add(drainWait))
	n, err := p.file.Read(b)
	p.drained += n
	return n, err
}
