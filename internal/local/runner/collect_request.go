package runner

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/client"

	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/runner/internal/wait"
	"github.com/errand/errand/internal/local/runner/workdir"
)

// Only the holder of the folder's lock may delete from it. Any other process writes a Retention to gc/KEY.request, and the
// runner answers in gc/KEY.answer.
const (
	requestSuffix = ".request"
	answerSuffix  = ".answer"
)

func (f *folder) requestsDir() string { return filepath.Join(f.dir, "gc") }

// idFile has the runner's id on its server.
func (f *folder) idFile() string { return filepath.Join(f.dir, "id") }

// Collect frees disk space in a runner's folder now, or has the runner do so if it is running. It returns what was
// kept, and why. api may be nil, and is trusted to know the runner's sessions only if it knows the runner.
func Collect(ctx context.Context, dir string, api *client.Client, keep Retention) (notes []string, err error) {
	if dir, err = realDir(dir); err != nil {
		return nil, statefile.FolderError(err)
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	defer f.close()
	base := filepath.Join(f.requestsDir(), client.NewKey())
	defer os.Remove(base + requestSuffix)
	defer os.Remove(base + answerSuffix)
	if err := os.MkdirAll(f.requestsDir(), 0o700); err != nil {
		return nil, statefile.FolderError(err)
	}
	if err := statefile.Write(base+requestSuffix, keep); err != nil {
		return nil, statefile.FolderError(err)
	}
	for ; ctx.Err() == nil; wait.Sleep(ctx, 100*time.Millisecond) {
		if answer, err := os.ReadFile(base + answerSuffix); err == nil {
			err = json.Unmarshal(answer, &notes)
			return notes, err
		}
		if locked, err := f.lock.TryLock(); err != nil {
			return nil, statefile.FolderError(err)
		} else if locked {
			return f.collectWithoutRunner(ctx, api, keep), ctx.Err()
		}
	}
	return nil, ctx.Err()
}

func (f *folder) collectWithoutRunner(ctx context.Context, api *client.Client, keep Retention) []string {
	c := &collector{folder: f, shadows: &workdir.Shadows{Dir: f.shadowsDir()}, sessionLocks: newFIFOLocks(), keep: keep}
	if id, err := os.ReadFile(f.idFile()); err == nil && api != nil && knowsRunner(ctx, api, string(id)) {
		c.api, c.runnerID = api, string(id)
	}
	return c.collectAll(ctx)
}

// knowsRunner reports whether a server is the runner's own, and the token sees all of its work. Otherwise sessions would look deleted that are not.
func knowsRunner(ctx context.Context, api *client.Client, runnerID string) bool {
	reply, err := client.FindRunner(ctx, api, runnerID)
	return err == nil && reply.Node != nil && !reply.Viewer.IsLimited
}

func (f *folder) answerRequests(collect func(Retention) []string) {
	entries, _ := os.ReadDir(f.requestsDir()) // It is made with the first request.
	for _, entry := range entries {
		base, isRequest := strings.CutSuffix(filepath.Join(f.requestsDir(), entry.Name()), requestSuffix)
		if !isRequest {
			continue
		}
		var keep Retention
		if data, err := os.ReadFile(base + requestSuffix); err == nil && json.Unmarshal(data, &keep) == nil {
			if statefile.Write(base+answerSuffix, collect(keep)) != nil {
				continue // The disk may be full, so it is tried again.
			}
		}
		_ = os.Remove(base + requestSuffix)
	}
}
