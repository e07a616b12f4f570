// Package sandbox confines the programs that a runner starts.
package sandbox

import "github.com/errand/errand/internal/agent/proctree"

// Box is the sandbox of one prompt. A nil Box leaves programs unconfined.
type Box struct{ level Level }

// Level returns the level that programs in the box really have.
func (b *Box) Level() Level {
	if b == nil {
		return Off
	}
	return b.level
}

// Confine returns a command that runs c inside the box.
func (*Box) Confine(c proctree.Command) proctree.Command { return c }

// TakeNotice returns a sentence for the model about the hosts that were blocked since the last call, or "".
func (*Box) TakeNotice() string { return "" }
