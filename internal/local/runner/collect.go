package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/safecopy"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Retention is how long a runner keeps what belongs to a session that still exists.
type Retention struct {
	// Snapshots counts from the end of each prompt, and Worktrees from a session's latest prompt.
	Snapshots, Worktrees time.Duration
}

const snapshotDays, worktreeDays = 30, 7

// DefaultRetention is what a runner applies by itself.
var DefaultRetention = Retention{Snapshots: snapshotDays * 24 * time.Hour, Worktrees: worktreeDays * 24 * time.Hour}

// busyWait is how long a collection waits for work that may be just ending.
const busyWait = 3 * time.Second

// collector is one pass over a runner's folder, which deletes what is no longer needed.
type collector struct {
	folder       *folder
	shadows      *shadows
	sessionTurns *turns
	projects     []string       // the directories in which work may start meanwhile
	api          *client.Client // nil if the server cannot be asked which sessions it still has
	runnerID     string
	keep         Retention
	thorough     bool // also look for unused content where no snapshot has expired

	notes     []string // what was kept, and why
	postponed bool     // something was in use
}

func (c *collector) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// collectAll is the collection that a person asks for. It returns what was kept, and why.
func (c *collector) collectAll(ctx context.Context) []string {
	c.thorough = true
	c.collect(ctx)
	if c.api == nil {
		c.note(`The server could not be asked which tasks were deleted, so their files are kept. Run "errand gc" again while it is up.`)
	}
	return c.notes
}

func (c *collector) collect(ctx context.Context) {
	// Listed before the records, since a directory is on record before it has a repository.
	stores, _ := os.ReadDir(c.shadows.dir)
	sessions, _ := os.ReadDir(c.folder.sessionsDir())
	dirs := slices.Clone(c.projects)
	for _, entry := range sessions {
		if record, err := c.folder.session(entry.Name()).read(); err == nil && entry.IsDir() {
			dirs = append(dirs, record.Dir)
			if err := c.collectSession(ctx, entry.Name()); err != nil {
				c.note("The files of the session %s are kept: %v.", entry.Name(), err)
			}
		}
	}
	users := map[string]*shadow{}
	for _, dir := range dirs {
		s := c.shadows.of(dir)
		users[s.gitDir] = s
	}
	for _, entry := range stores {
		gitDir := filepath.Join(c.shadows.dir, entry.Name())
		if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
			continue
		}
		if err := c.collectSnapshots(ctx, shadowgit.Store(gitDir), users[gitDir]); err != nil {
			c.note("The snapshots in %s are kept: %v.", gitDir, err)
		}
	}
	if err := shadowgit.RemoveScratch(c.folder.worktreesDir()); err != nil {
		c.note("Leftovers among the worktrees are kept: %v.", err)
	}
	if err := sandbox.Prune(filepath.Join(c.folder.dir, "sandbox")); err != nil {
		c.note("The sandbox's copies of deleted repositories are kept: %v.", err)
	}
	if err := safecopy.New(filepath.Join(c.folder.dir, "safecopy")).Prune(); err != nil {
		c.note("Expired copies of ignored files are kept: %v.", err)
	}
}

var errInUse = errors.New("a prompt is using them, and the runner frees them when it has ended")

// collectSession forgets a session that the server has deleted or released, and removes an idle one's worktree.
func (c *collector) collectSession(ctx context.Context, sessionID string) error {
	if !c.isGone(ctx, sessionID) && !c.hasIdleWorktree(sessionID) {
		return c.releaseBranch(ctx, sessionID)
	}
	leave, ok := c.takeTurn(ctx, sessionID)
	defer leave()
	if !ok {
		c.postponed = true
		return errInUse
	}
	session, worktree := c.folder.session(sessionID), c.folder.worktreeDir(sessionID)
	record, err := session.read()
	switch {
	case err != nil:
		return err
	case c.isGone(ctx, sessionID):
		return c.forget(ctx, sessionID, record)
	case c.hasIdleWorktree(sessionID):
		return shadowgit.RemoveIdleWorktree(ctx, record.Project, worktree)
	}
	return nil
}

// releaseBranch is for a worktree that a person has made clean since its last prompt.
func (c *collector) releaseBranch(ctx context.Context, sessionID string) error {
	worktree := c.folder.worktreeDir(sessionID)
	if !shadowgit.HoldsBranch(worktree) || c.isAtWork(sessionID) {
		return nil
	}
	leave, ok := c.takeTurn(ctx, sessionID)
	defer leave()
	record, err := c.folder.session(sessionID).read()
	if err != nil || !ok {
		return err
	}
	return shadowgit.ReleaseBranch(ctx, record.Project, worktree, record.Branch)
}

// takeTurn keeps a session from starting here until leave is called. It reports false if the session is at work.
func (c *collector) takeTurn(ctx context.Context, sessionID string) (leave func(), ok bool) {
	turn := c.sessionTurns.take(sessionID)
	waiting, cancel := context.WithTimeout(ctx, busyWait)
	defer cancel()
	return turn.leave, turn.await(waiting) == nil && !c.isAtWork(sessionID)
}

func (c *collector) isAtWork(sessionID string) bool {
	return c.isClaimed(func(work *claim) bool { return work.SessionID == sessionID })
}

func (c *collector) isGone(ctx context.Context, sessionID string) bool {
	if c.api == nil {
		return false
	}
	reply, err := client.GetSessionHolder(ctx, c.api, sessionID)
	if client.Is(err, client.Unavailable, client.Foreign, client.RateLimited) {
		c.api, c.postponed = nil, true
	}
	return err == nil && (reply.Session == nil || reply.Session.Runner == nil || reply.Session.Runner.Id != c.runnerID)
}

// hasIdleWorktree goes by the session's record, which each prompt writes.
func (c *collector) hasIdleWorktree(sessionID string) bool {
	_, missing := os.Stat(c.folder.worktreeDir(sessionID))
	info, err := os.Stat(c.folder.session(sessionID).file())
	return missing == nil && err == nil && time.Since(info.ModTime()) >= c.keep.Worktrees
}

// isClaimed reports whether some work has not ended, or has reports left to send.
func (c *collector) isClaimed(matches func(*claim) bool) bool {
	claims, err := c.folder.claims()
	return err != nil || slices.ContainsFunc(claims, matches)
}

// forget deletes a session's folder last, so that a worktree with unsaved work is looked at again next time.
// Without that folder, its marks in a project's repository have expired.
func (c *collector) forget(ctx context.Context, sessionID string, record sessionRecord) error {
	session := c.folder.session(sessionID)
	err := errors.Join(os.RemoveAll(session.stateDir()), os.RemoveAll(session.attachmentsDir()))
	if record.Branch != "" {
		err = errors.Join(err, c.shadows.of(record.Dir).remove(), shadowgit.RemoveWorktree(ctx, record.Project, c.folder.worktreeDir(sessionID)))
	}
	if err != nil && !errors.Is(err, shadowgit.ErrNoGit) {
		return err
	}
	return os.RemoveAll(string(session))
}

// collectSnapshots frees what has expired in one repository. user is nil if no directory has it any more.
func (c *collector) collectSnapshots(ctx context.Context, store shadowgit.Store, user *shadow) error {
	expired, err := c.expiredMarks(ctx, store)
	if err != nil || len(expired) == 0 && !c.thorough {
		return err
	}
	if user != nil {
		unlock, err := c.lockWhenIdle(ctx, user)
		if err != nil {
			return err
		}
		defer unlock()
		if expired, err = c.expiredMarks(ctx, store); err != nil {
			return err
		}
	}
	return store.Collect(ctx, expired)
}

// lockWhenIdle waits until no claim needs a repository's unmarked snapshots. Work that is claimed later waits to open it.
func (c *collector) lockWhenIdle(ctx context.Context, s *shadow) (unlock func(), err error) {
	for deadline := time.Now().Add(busyWait); time.Now().Before(deadline) && ctx.Err() == nil; await(ctx, nil, busyWait/30) {
		s.mu.Lock()
		if !c.isClaimed(func(work *claim) bool { return work.Dir == s.workDir }) {
			s.repo = nil
			return s.mu.Unlock, nil
		}
		s.mu.Unlock()
	}
	c.postponed = true
	return nil, errInUse
}

// expiredMarks returns the marks of sessions that are forgotten, and those of prompts that are too old.
// A session's own marks stay as long as it does, so that its diff never loses its start.
func (c *collector) expiredMarks(ctx context.Context, store shadowgit.Store) (expired []string, err error) {
	marks, err := store.Marks(ctx)
	byPrompt, lastSet := map[string][]string{}, map[string]time.Time{}
	for name, at := range marks {
		parts := strings.Split(name, "/")
		if _, err := os.Stat(string(c.folder.session(parts[0]))); errors.Is(err, os.ErrNotExist) {
			expired = append(expired, name)
		} else if len(parts) > 2 {
			prompt := parts[0] + "/" + parts[1]
			if byPrompt[prompt] = append(byPrompt[prompt], name); at.After(lastSet[prompt]) {
				lastSet[prompt] = at
			}
		}
	}
	for prompt, names := range byPrompt {
		if time.Since(lastSet[prompt]) >= c.keep.Snapshots {
			expired = append(expired, names...)
		}
	}
	return expired, err
}
