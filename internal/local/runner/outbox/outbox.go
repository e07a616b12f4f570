// Package outbox queues an execution's reports on disk until the server has them, so that neither an outage nor a crash
// of the runner loses one. The agent never waits for the server, unless the backlog grows very large.
package outbox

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

	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

const (
	// maxBacklog is the backlog, in bytes, at which an agent's output has to wait.
	maxBacklog = 64 << 20
	// A batch of several reports stays within batchBytes, which is below a proxy's usual limit and the server's own.
	batchBytes   = 512 << 10
	batchReports = 200
)

// Outbox is a queue of reports that survives a crash, with one numbered file for each. It must have only one reader.
type Outbox struct {
	dir     string
	changed *wait.Signal

	mu      sync.Mutex // guards the rest
	entries []entry
	last    int // the highest number given out
	backlog int // the sum of the entries' sizes
	// These are the numbers of the latest usage and checkpoint, which supersede earlier ones.
	lastUsage, lastCheckpoint int
	unlimited                 bool
	closed                    bool
}

type entry struct {
	number, size int
	unsaved      []byte // the report itself, if it could not be written to disk
}

// Open opens the outbox in a folder, with the reports that are left in it. It creates the folder if necessary.
func Open(dir string) (*Outbox, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, statefile.FolderError(err)
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, statefile.FolderError(err)
	}
	o := &Outbox{dir: dir, changed: wait.NewSignal()}
	for _, file := range files {
		number, notEntry := strconv.Atoi(file.Name())
		if info, err := file.Info(); err == nil && notEntry == nil {
			o.push(entry{number: number, size: int(info.Size())})
		}
	}
	return o, nil
}

func (o *Outbox) push(e entry) {
	o.entries = append(o.entries, e)
	o.last, o.backlog = e.number, o.backlog+e.size
}

func (o *Outbox) path(e entry) string { return filepath.Join(o.dir, fmt.Sprintf("%012d", e.number)) }

// add queues a report. For a message, it first waits while the backlog is at its limit. A report that cannot be written is
// still queued, in memory, and the error says why.
func (o *Outbox) add(r Report) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_ = o.lockWhen(context.Background(), func() bool { return r.Message == nil || o.unlimited || o.backlog < maxBacklog })
	defer o.changed.Broadcast()
	defer o.mu.Unlock()
	e := entry{number: o.last + 1, size: len(data)}
	if r.needsSync() {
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

// Flush waits until the reports that are queued now have been dropped.
func (o *Outbox) Flush(ctx context.Context) error {
	o.mu.Lock()
	last := o.last
	o.mu.Unlock()
	err := o.lockWhen(ctx, func() bool { return len(o.entries) == 0 || o.entries[0].number > last })
	if err == nil {
		o.mu.Unlock()
	}
	return err
}

// Peek waits for the oldest reports, and returns either a run of batchable ones or one of another kind. They stay queued
// until Drop. It returns none once the outbox is closed and empty. A report that cannot be read is an error, and stays.
func (o *Outbox) Peek(ctx context.Context) ([]Report, error) {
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
		o.Drop(1) // A crash left it half written.
	}
}

func (o *Outbox) read(entries []entry, lastUsage, lastCheckpoint int) (batch []Report, err error) {
	size := 0
	for _, e := range entries {
		data := e.unsaved
		if data == nil {
			if data, err = os.ReadFile(o.path(e)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		var r Report
		if json.Unmarshal(data, &r) != nil {
			break
		}
		r.Superseded = (r.Usage != nil && e.number < lastUsage) || (r.Checkpoint != nil && e.number < lastCheckpoint)
		if size += e.size; len(batch) > 0 && (!r.Batchable() || size > batchBytes) {
			break
		}
		if batch = append(batch, r); !r.Batchable() {
			break
		}
	}
	return batch, nil
}

// Result returns the execution's result if the outbox has one. Call it only before the outbox is used.
func (o *Outbox) Result() *client.FinishExecutionInput {
	for _, e := range slices.Backward(o.entries) {
		if batch, _ := o.read([]entry{e}, 0, 0); len(batch) > 0 && batch[0].Finish != nil {
			return batch[0].Finish
		}
	}
	return nil
}

// Drop removes the n oldest reports.
func (o *Outbox) Drop(n int) {
	o.change(func() {
		for _, e := range o.entries[:n] {
			_ = os.Remove(o.path(e)) // If it stays, a crash sends it again, and the server ignores the repeat.
			o.backlog -= e.size
		}
		o.entries = o.entries[n:]
	})
}

// LiftLimit lets an agent that is being stopped write its final output, however large the backlog is.
func (o *Outbox) LiftLimit() { o.change(func() { o.unlimited = true }) }

// Close tells the reader that nothing more will be added.
func (o *Outbox) Close() { o.change(func() { o.closed = true }) }

func (o *Outbox) change(f func()) {
	o.mu.Lock()
	f()
	o.mu.Unlock()
	o.changed.Broadcast()
}

// lockWhen returns with mu held and ready true, unless ctx ends first.
func (o *Outbox) lockWhen(ctx context.Context, ready func() bool) error {
	for {
		changed := o.changed.Next()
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

// IsFull reports whether the backlog is at the limit at which an agent's output has to wait.
func (o *Outbox) IsFull() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog >= maxBacklog
}
