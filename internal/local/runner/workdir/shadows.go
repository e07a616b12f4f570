package workdir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/local/shadowgit"
)

// abandonAfter is how long a cancelled operation may take to return, before it is assumed to be stuck in the file system.
const abandonAfter = 2 * time.Second

var errTimedOut = errors.New("it took too long")

// Shadows holds the shadow repositories of a runner, one for each directory that it takes snapshots of.
type Shadows struct {
	// Dir is the folder that holds the repositories.
	Dir string
	// Exclude names folders to keep out of snapshots.
	Exclude []string
	// Timeout bounds each operation.
	Timeout time.Duration

	byWorkDir sync.Map // of *Shadow
}

// Shadow is the shadow repository of one directory. It is opened on demand, so a failure to open it is retried.
type Shadow struct {
	GitDir, WorkDir string
	all             *Shadows

	mu   sync.Mutex // guards repo
	repo *shadowgit.Repo
}

// Of returns a directory's shadow repository, which need not exist yet.
func (s *Shadows) Of(workDir string) *Shadow {
	found, _ := s.byWorkDir.LoadOrStore(workDir, &Shadow{all: s, GitDir: s.gitDirOf(workDir), WorkDir: workDir})
	return found.(*Shadow)
}

func (s *Shadows) gitDirOf(workDir string) string {
	hash := sha256.Sum256([]byte(workDir))
	return filepath.Join(s.Dir, hex.EncodeToString(hash[:10]))
}

// IsRestored reports whether the directory now at workDir has the files with which one of the sessions there ended.
func (s *Shadows) IsRestored(ctx context.Context, workDir string) bool {
	return shadowgit.Store(s.gitDirOf(workDir)).IsRestoredAt(ctx, workDir, func(mark string) bool {
		return strings.Count(mark, "/") == 1 && strings.HasSuffix(mark, lastMark)
	})
}

// Move gives the snapshots of a directory that has moved to its new path. Neither repository may be in use.
func (s *Shadows) Move(from, to string) error {
	source, target := s.gitDirOf(from), s.gitDirOf(to)
	if _, err := os.Stat(source); from == to || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Snapshots at the target belong to a folder that the runner never identified, and that has left that path.
	return errors.Join(os.RemoveAll(target), os.Rename(source, target))
}

func (s *Shadow) open(ctx context.Context) (repo *shadowgit.Repo, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.repo == nil {
		s.repo, err = shadowgit.Open(ctx, s.GitDir, s.WorkDir, shadowgit.Options{Exclude: s.all.Exclude})
	}
	return s.repo, err
}

// reset makes the next operation open the repository again, which cleans up after a git process that was killed.
// Only the holder of the directory's lock may call it, because that clean-up would break a snapshot in progress.
func (s *Shadow) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repo = nil
}

// CloseIf closes the repository if isUnused returns true, and keeps it from being opened until reopen is called.
func (s *Shadow) CloseIf(isUnused func() bool) (reopen func(), closed bool) {
	s.mu.Lock()
	if !isUnused() {
		s.mu.Unlock()
		return nil, false
	}
	s.repo = nil
	return s.mu.Unlock, true
}

// Remove deletes the repository with all its snapshots.
func (s *Shadow) Remove() error {
	s.all.byWorkDir.Delete(s.WorkDir)
	return os.RemoveAll(s.GitDir)
}

// WithRepo runs an operation on a shadow repository. It returns in bounded time even if the operation does not.
func WithRepo[T any](ctx context.Context, s *Shadow, operation func(context.Context, *shadowgit.Repo) (T, error)) (none T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.all.Timeout, fmt.Errorf("%w, over %s; have git ignore what is big", errTimedOut, s.all.Timeout))
	defer cancel()
	var value T
	done := make(chan error, 1)
	go func() {
		repo, err := s.open(ctx)
		if err == nil {
			value, err = operation(ctx, repo)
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

// run is WithRepo for an operation that has no result.
func (s *Shadow) run(ctx context.Context, operation func(context.Context, *shadowgit.Repo) error) error {
	_, err := WithRepo(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) (struct{}, error) {
		return struct{}{}, operation(ctx, repo)
	})
	return err
}

func (s *Shadow) snapshot(ctx context.Context) (string, error) {
	return WithRepo(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) (string, error) {
		ref, err := repo.Snapshot(ctx)
		if err != nil {
			s.reset()
		}
		return ref, err
	})
}

// mark gives a snapshot names.
func (s *Shadow) mark(ctx context.Context, ref string, names ...string) error {
	return s.run(ctx, func(ctx context.Context, repo *shadowgit.Repo) (err error) {
		for _, name := range names {
			err = errors.Join(err, repo.Mark(ctx, name, ref))
		}
		return err
	})
}

// sessionSpan returns a session's first and latest snapshot. Either may be empty.
func (s *Shadow) sessionSpan(ctx context.Context, sessionID string) (shadowgit.Span, error) {
	return WithRepo(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) (span shadowgit.Span, err error) {
		if span.From, err = repo.Marked(ctx, sessionID+firstMark); err == nil {
			span.To, err = repo.Marked(ctx, sessionID+lastMark)
		}
		return span, err
	})
}

// spans returns the work that is marked as a subtask's. The last span has no end while an attempt is running.
func (s *Shadow) spans(ctx context.Context, owner string) ([]shadowgit.Span, error) {
	return WithRepo(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Span, error) {
		return repo.MarkedSpans(ctx, owner)
	})
}

// ErrNoSnapshots means that a subtask's work is not known here.
var ErrNoSnapshots = errors.New("its snapshots were pruned for their age, or another runner took them")

// SubtaskPatch writes a finished subtask's patch, and returns what that leaves out.
func (s *Shadow) SubtaskPatch(ctx context.Context, sessionID, subtaskID string, w io.Writer) ([]shadowgit.Omission, error) {
	spans, err := s.spans(ctx, sessionID+"/"+subtaskID)
	if err != nil || !isComplete(spans) {
		return nil, cmp.Or(err, ErrNoSnapshots)
	}
	return WithRepo(ctx, s, func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Omission, error) {
		whole, err := repo.Join(ctx, spans)
		if err != nil {
			return nil, err
		}
		return repo.Patch(ctx, whole.From, whole.To, w)
	})
}
