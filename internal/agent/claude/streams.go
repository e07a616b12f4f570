package claude

import (
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/errand/errand/internal/text"
)

// outbox holds lines for a process, so that nobody waits for one that is paused or busy.
type outbox struct {
	changed *sync.Cond // its lock guards the rest
	lines   []object
	closed  bool
}

func newOutbox() *outbox { return &outbox{changed: sync.NewCond(&sync.Mutex{})} }

func (o *outbox) add(line object) {
	o.changed.L.Lock()
	defer o.changed.L.Unlock()
	if !o.closed {
		o.lines = append(o.lines, line)
		o.changed.Signal()
	}
}

func (o *outbox) close() {
	o.changed.L.Lock()
	defer o.changed.L.Unlock()
	o.closed = true
	o.changed.Signal()
}

// deliver writes every line that is added before close.
func (o *outbox) deliver(w io.Writer) {
	encoder := json.NewEncoder(w)
	for closed := false; !closed; {
		o.changed.L.Lock()
		for len(o.lines) == 0 && !o.closed {
			o.changed.Wait()
		}
		lines := o.lines
		o.lines, closed = nil, o.closed
		o.changed.L.Unlock()
		for _, line := range lines {
			_ = encoder.Encode(line) // A process that has gone is reported by its exit.
		}
	}
}

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(b []byte) (int, error) {
	const size = 2 << 10
	t.kept = append(t.kept, b...)
	t.kept = t.kept[max(0, len(t.kept)-size):]
	return len(b), nil
}

func (t *tail) String() string { return strings.TrimSpace(text.Mend(string(t.kept))) }
