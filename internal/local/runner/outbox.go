package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/client"
)

const (
	// outboxLimit is the backlog, in bytes, at which an agent's output has to wait.
	outboxLimit = 64 << 20
	// A batch of several reports stays within batchBytes. It then fits a proxy's usual limit, and the server's however dense it is.
	batchBytes   = 512 << 10
	batchReports = 200
)

// outbox is a queue of reports that survives a crash, with one numbered file for each. It has one reader.
type outbox struct {
	dir     string
	changed *bell

	mu      sync.Mutex // guards the rest
	entries []entry
	last    int // the highest number given out
	backlog int // the sum of the entries' sizes
	// The numbers of the latest reports of the kinds that supersede those before.
	lastUsage, lastCheckpoint int
	unlimited                 bool
	closed                    bool
}

type entry struct {
	number, size int
	unsaved      []byte // the report itself, if the disk would not take it
}

func openOutbox(dir string) (*outbox, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, unusableFolder(err)
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, unusableFolder(err)
	}
	o := &outbox{dir: dir, changed: newBell()}
	for _, file := range files {
		number, notEntry := strconv.Atoi(file.Name())
		if info, err := file.Info(); err == nil && notEntry == nil {
			o.push(entry{number: number, size: int(info.Size())})
		}
	}
	return o, nil
}

func (o *outbox) push(e entry) {
	o.entries = append(o.entries, e)
	o.last, o.backlog = e.number, o.backlog+e.size
}

func (o *outbox) path(e entry) string { return filepath.Join(o.dir, fmt.Sprintf("%012d", e.number)) }

// add queues a report, and for a message first waits while the backlog is at its limit.
// A report that cannot be written is still queued, in memory, and the error says why.
func (o *outbox) add(r report) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_ = o.lockWhen(context.Background(), func() bool { return r.Message == nil || o.unlimited || o.backlog < outboxLimit })
	defer o.changed.ring()
	defer o.mu.Unlock()
	e := entry{number: o.last + 1, size: len(data)}
	if r.vital() {
		err = atomicfile.Replace(o.path(e), data, atomicfile.Private)
	} else {
		err = os.WriteFile(o.path(e), data, atomicfile.Private)
	}
	if err != nil {
		e.unsaved = data
	}
	o.push(e)
	if r.Usage != nil {
		o.lastUsage = e.number
	} else if r.Checkpoint != nil {
		o.lastCheckpoint = e.number
	}
	return err
}

// flush waits until the reports that are queued now have left.
func (o *outbox) flush(ctx context.Context) error {
	o.mu.Lock()
	last := o.last
	o.mu.Unlock()
	err := o.lockWhen(ctx, func() bool { return len(o.entries) == 0 || o.entries[0].number > last })
	if err == nil {
		o.mu.Unlock()
	}
	return err
}

// peek waits for the oldest reports: a run of those that are batched, or one of another kind. They stay until drop.
// It returns none once the outbox is closed and empty. A report that cannot be read is an error, and stays.
func (o *outbox) peek(ctx context.Context) ([]report, error) {
	for {
		if err := o.lockWhen(ctx, func() bool { return o.closed || len(o.entries) > 0 }); err != nil {
			return nil, err
		}
		oldest := o.entries[:min(len(o.entries), batchReports)]
		lastUsage, lastCheckpoint := o.lastUsage, o.lastCheckpoint
		o.mu.Unlock()
		if batch, err := o.read(oldest, lastUsage, lastCheckpoint); err != nil || len(batch) > 0 || len(oldest) == 0 {
			return batch, err
		}
		o.drop(1) // A crash left it half written.
	}
}

func (o *outbox) read(entries []entry, lastUsage, lastCheckpoint int) (batch []report, err error) {
	size := 0
	for _, e := range entries {
		data := e.unsaved
		if data == nil {
			if data, err = os.ReadFile(o.path(e)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		var r report
		if json.Unmarshal(data, &r) != nil {
			break
		}
		r.superseded = (r.Usage != nil && e.number < lastUsage) || (r.Checkpoint != nil && e.number < lastCheckpoint)
		if size += e.size; len(batch) > 0 && (!r.batched() || size > batchBytes) {
			break
		}
		if batch = append(batch, r); !r.batched() {
			break
		}
	}
	return batch, nil
}

// result returns the finish that an outbox which was just opened ends with, if any.
func (o *outbox) result() *client.FinishExecutionInput {
	for _, e := range slices.Backward(o.entries) {
		if batch, _ := o.read([]entry{e}, 0, 0); len(batch) > 0 && batch[0].Finish != nil {
			return batch[0].Finish
		}
	}
	return nil
}

// drop forgets the n oldest reports.
func (o *outbox) drop(n int) {
	o.change(func() {
		for _, e := range o.entries[:n] {
			_ = os.Remove(o.path(e)) // One that stays is sent again after a crash, which its key makes harmless.
			o.backlog -= e.size
		}
		o.entries = o.entries[n:]
	})
}

// liftLimit lets an agent that is being stopped write its last words, whatever the backlog.
func (o *outbox) liftLimit() { o.change(func() { o.unlimited = true }) }

// close says that nothing more will be added.
func (o *outbox) close() { o.change(func() { o.closed = true }) }

func (o *outbox) change(f func()) {
	o.mu.Lock()
	f()
	o.mu.Unlock()
	o.changed.ring()
}

// lockWhen returns with mu held and ready true, unless ctx ends first.
func (o *outbox) lockWhen(ctx context.Context, ready func() bool) error {
	for {
		changed := o.changed.next()
		o.mu.Lock()
		if ready() {
			return nil
		}
		o.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// isFull reports whether the backlog is at the limit at which an agent's output has to wait.
func (o *outbox) isFull() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog >= outboxLimit
}
