package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/errand/errand/internal/local/shadowgit"
)

// abandonAfter is how long work that was told to end may take, before it counts as stuck in the file system.
const abandonAfter = 2 * time.Second

var errSlow = errors.New("it took too long")

// shadows has the one shadow repository of each directory.
type shadows struct {
	dir      string
	exclude  []string
	patience time.Duration
	byDir    sync.Map // of *shadow
}

// shadow opens its repository on demand, so that one which failed is tried again.
type shadow struct {
	*shadows
	gitDir, workDir string

	mu   sync.Mutex // guards repo
	repo *shadowgit.Repo
}

func (s *shadows) of(workDir string) *shadow {
	found, _ := s.byDir.LoadOrStore(workDir, &shadow{shadows: s, gitDir: s.gitDirOf(workDir), workDir: workDir})
	return found.(*shadow)
}

func (s *shadows) gitDirOf(workDir string) string {
	hash := sha256.Sum256([]byte(workDir))
	return filepath.Join(s.dir, hex.EncodeToString(hash[:10]))
}

func (s *shadow) open(ctx context.Context) (repo *shadowgit.Repo, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.repo == nil {
		s.repo, err = shadowgit.Open(ctx, s.gitDir, s.workDir, shadowgit.Options{Exclude: s.exclude})
	}
	return s.repo, err
}

// reset has the next use open the repository again, which clears up after a git that was killed.
// Only the holder of the directory's turn may call it, since that clean-up would break a snapshot under way.
func (s *shadow) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repo = nil
}

func (s *shadow) remove() error {
	s.byDir.Delete(s.workDir)
	return os.RemoveAll(s.gitDir)
}

// inShadow runs work on the repository, and returns in bounded time even if work does not.
func inShadow[T any](ctx context.Context, s *shadow, work func(context.Context, *shadowgit.Repo) (T, error)) (none T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.patience, fmt.Errorf("%w, over %s; have git ignore what is big", errSlow, s.patience))
	defer cancel()
	var value T
	done := make(chan error, 1)
	go func() {
		repo, err := s.open(ctx)
		if err == nil {
			value, err = work(ctx, repo)
		}
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(abandonAfter):
			return none, context.Cause(ctx)
		}
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return value, err
}

func (s *shadow) snapshot(ctx context.Context) (string, error) {
	return inShadow(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) (string, error) {
		ref, err := repo.Snapshot(ctx)
		if err != nil {
			s.reset()
		}
		return ref, err
	})
}

// mark gives a snapshot names.
func (s *shadow) mark(ctx context.Context, ref string, names ...string) error {
	_, err := inShadow(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) (_ struct{}, err error) {
		for _, name := range names {
			err = errors.Join(err, repo.Mark(ctx, name, ref))
		}
		return struct{}{}, err
	})
	return err
}

// span returns the snapshots that are marked as the first and the last of a session or a subtask. Either may be empty.
func (s *shadow) span(ctx context.Context, owner string) (first, last string, err error) {
	refs, err := inShadow(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) (refs [2]string, err error) {
		if refs[0], err = repo.Marked(ctx, owner+firstMark); err == nil {
			refs[1], err = repo.Marked(ctx, owner+lastMark)
		}
		return refs, err
	})
	return refs[0], refs[1], err
}

// The marks are SESSION/first, SESSION/last, SESSION/SUBTASK/first and SESSION/SUBTASK/last.
const (
	firstMark = "/first"
	lastMark  = "/last"
)

func (c *claim) marksOf(subtaskID string) string { return c.SessionID + "/" + subtaskID }
