package proctree

import (
	"strings"
	"sync"

	"github.com/errand/errand/internal/base/text"
)

const tailSize = 2 << 10

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex // guards the rest
	kept []byte
	cut  bool // something came before kept
}

func (t *Tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.kept)+len(b) > tailSize
	t.kept = append(t.kept, b[max(0, len(b)-tailSize):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(b), nil
}

// String returns it as text that may be shown. It leaves out a first line that has lost its start, or such a first
// word if there is only one line: that could be the end of a secret, which nothing would recognize.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := strings.TrimSpace(text.Sanitize(string(t.kept)))
	if !t.cut {
		return s
	}
	if _, rest, found := strings.Cut(s, "\n"); found {
		return strings.TrimSpace(rest)
	}
	return strings.TrimSpace(strings.TrimLeftFunc(s, func(r rune) bool { return r != ' ' && r != '"' }))
}
