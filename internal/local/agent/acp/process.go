package acp

import (
	"bytes"

	"github.com/errand/errand/internal/local/agent/proctree"
)

// process is an agent's program, with its descendants.
type process struct {
	*proctree.Piped
	// lines carries the program's output. It is unbuffered, so a slow host slows the agent down.
	lines chan []byte
	// exit is how the program ended. It is valid once lines is closed.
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

// close ends the process tree and waits until it is gone.
func (p *process) close() {
	p.Shutdown()
	for line := range p.lines {
		p.keepOutput(line)
	}
}

// keepOutput saves a line of output that is not part of the protocol, for use in an error message.
func (p *process) keepOutput(line []byte) {
	if !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		_, _ = p.StderrTail.Write(append(line, '\n'))
	}
}
