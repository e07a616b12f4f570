package claudehook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/shadowgit"
)

// slowDirBackoff is how long snapshots are skipped after one timed out, so that a large directory does not delay every prompt.
const slowDirBackoff = time.Hour

// snapshot is a state of a directory, or the reason why there is none.
type snapshot struct {
	Dir, Ref, Fault string
	Time            time.Time
}

// rangeTo returns the range from s to a later snapshot. It is nil unless both succeeded and are of the same directory.
func (s snapshot) rangeTo(later snapshot) *history.Range {
	if s.Ref == "" || later.Ref == "" || s.Dir != later.Dir {
		return nil
	}
	return &history.Range{From: s.Ref, To: later.Ref}
}

// snapshotter takes snapshots of the project. All terminals in a directory share its shadow repository, under a lock.
type snapshotter struct {
	Config
	dir  string
	lock *flock.Flock
	repo *shadowgit.Repo
}

func (c *snapshotter) take(ctx context.Context) snapshot {
	s := snapshot{Dir: c.dir, Time: time.Now()}
	var err error
	if s.Ref, err = c.snapshot(ctx); err != nil {
		s.Fault = "no snapshot of " + c.dir + ": " + err.Error()
	}
	return s
}

func (c *snapshotter) snapshot(ctx context.Context) (ref string, err error) {
	if c.holdsHome() {
		return "", errors.New("it is a home folder, or holds one; start Claude Code in the project's own directory")
	}
	gitDir := filepath.Join(c.DataDir, folder, "shadow", digest(c.dir))
	slowMark := gitDir + ".slow"
	tooSlow := fmt.Errorf("it takes more than %s; name its large folders in .gitignore, and it is tried again within an hour", c.SnapshotTime)
	if mark, err := os.Stat(slowMark); err == nil && time.Since(mark.ModTime()) < slowDirBackoff {
		return "", tooSlow
	}
	waiting, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	if c.lock, err = lock(waiting, gitDir+".lock"); err != nil {
		return "", err
	}
	ctx, cancel = context.WithTimeout(ctx, c.SnapshotTime)
	defer cancel()
	options := shadowgit.Options{Exclude: []string{c.DataDir, filepath.Join(claude.ConfigDir(c.Env), "projects")}}
	if c.repo, err = shadowgit.Open(ctx, gitDir, c.dir, options); err == nil {
		ref, err = c.repo.Snapshot(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", errors.Join(tooSlow, os.WriteFile(slowMark, nil, 0o600))
	}
	return ref, err
}

// holdsHome reports whether the directory is or contains the home folder, so that a snapshot would copy all of the
// user's files and keys.
func (c *snapshotter) holdsHome() bool {
	dir, err := os.Stat(c.dir)
	for _, home := range []string{c.Env("HOME"), c.Env("USERPROFILE")} {
		for below := ""; err == nil && home != below; below, home = home, filepath.Dir(home) {
			if info, err := os.Stat(home); err == nil && os.SameFile(info, dir) {
				return true
			}
		}
	}
	return false
}

// patch writes the diff of a range that ends at the snapshot just taken.
func (c *snapshotter) patch(ctx context.Context, r history.Range, w io.Writer) (omitted []history.Omission, err error) {
	left, err := c.repo.Patch(ctx, r.From, r.To, w)
	for _, o := range left {
		omitted = append(omitted, history.Omission{Path: o.Path, Reason: string(o.Reason)})
	}
	return omitted, err
}

func (c *snapshotter) close() {
	if c.lock != nil {
		_ = c.lock.Close()
	}
}
