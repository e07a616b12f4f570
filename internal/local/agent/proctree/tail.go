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
	cut  bool // earlier output was dropped
}

func (t *Tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.kept)+len(b) > tailSize
	t.kept = append(t.kept, b[max(0, len(b)-tailSize):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(b), nil
}

// String returns the kept text in a form that is safe to show. It drops a first line whose start was truncated, or the
// first word if there is only one line, because that could be the unrecognizable end of a secret.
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
