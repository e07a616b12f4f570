package acp

import (
	"bytes"

	"github.com/errand/errand/internal/local/agent/proctree"
)

// process is an agent's program, with its descendants.
type process struct {
	*proctree.Piped
	// lines is its output. It has no buffer, so an agent waits for a host that is behind.
	lines chan []byte
	// exit is how it ended, once lines is closed.
	exit error
}

func startProcess(c proctree.Command) (*process, error) {
	piped, err := proctree.StartPiped(c)
	if err != nil {
		return nil, err
	}
	p := &process{Piped: piped, lines: make(chan []byte)}
	go func() {
		defer close(p.lines)
		p.exit = p.ReadLines(func(line []byte) { p.lines <- bytes.Clone(line) })
	}()
	return p, nil
}

// close returns when nothing is left of the tree.
func (p *process) close() {
	p.Dismiss()
	for line := range p.lines {
		p.remark(line)
	}
}

// remark keeps a line of output to explain a failure, unless it is the protocol's.
func (p *process) remark(line []byte) {
	if !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		_, _ = p.Remarks.Write(append(line, '\n'))
	}
}
