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
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/local/shadowgit"

	"github.com/errand/errand/internal/local/runner/internal/wait"
	"github.com/errand/errand/internal/local/runner/workdir"
)

// Retention is how long a runner keeps what belongs to a session that still exists.
type Retention struct {
	// Snapshots counts from the end of each prompt, and Worktrees from a session's latest prompt.
	Snapshots, Worktrees time.Duration
}

const snapshotDays, worktreeDays = 30, 7

// DefaultRetention is what a runner applies by itself.
var DefaultRetention = Retention{Snapshots: snapshotDays * 24 * time.Hour, Worktrees: worktreeDays * 24 * time.Hour}

// busyWait is how long a collection waits for an execution that may be about to end.
const busyWait = 3 * time.Second

// collector is one pass of garbage collection over a runner's folder.
type collector struct {
	folder       *folder
	shadows      *workdir.Shadows
	sessionLocks *fifoLocks
	projects     []string       // the directories in which an execution may start during the pass
	api          *client.Client // nil if the server cannot be asked which sessions it still has
	runnerID     string
	keep         Retention
	thorough     bool // whether to prune even a repository in which no snapshot has expired

	notes     []string // what was kept, and why
	postponed bool     // whether something was skipped because it was in use or the server was unreachable
}

func (c *collector) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// collectAll is the collection that a person asks for. It returns what was kept, and why.
func (c *collector) collectAll(ctx context.Context) []string {
	c.thorough = true
	c.collect(ctx)
	if c.api == nil {
		c.note(`The server could not be asked which tasks were deleted, so their files are kept. Run "errand gc" again while it is up, with a token that is not limited.`)
	}
	return c.notes
}

func (c *collector) collect(ctx context.Context) {
	// The repositories are listed before the sessions, because a session's record is written before its repository is
	// created.
	stores, _ := os.ReadDir(c.shadows.Dir)
	sessions, _ := os.ReadDir(c.folder.sessionsDir())
	dirs := slices.Clone(c.projects)
	for _, entry := range sessions {
		if record, err := c.folder.session(entry.Name()).Read(); err == nil && entry.IsDir() {
			dirs = append(dirs, record.Dir)
			if err := c.collectSession(ctx, entry.Name()); err != nil {
				c.note("The files of the session %s are kept: %v.", entry.Name(), err)
			}
		}
	}
	inUse := map[string]*workdir.Shadow{}
	for _, dir := range dirs {
		s := c.shadows.Of(dir)
		inUse[s.GitDir] = s
	}
	for _, entry := range stores {
		gitDir := filepath.Join(c.shadows.Dir, entry.Name())
		if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
			continue
		}
		if err := c.collectSnapshots(ctx, shadowgit.Store(gitDir), inUse[gitDir]); err != nil {
			c.note("The snapshots in %s are kept: %v.", gitDir, err)
		}
	}
	if err := shadowgit.RemoveScratch(c.folder.worktreesDir()); err != nil {
		c.note("Leftovers among the worktrees are kept: %v.", err)
	}
	if err := sandbox.Prune(c.folder.sandboxDir()); err != nil {
		c.note("The sandbox's copies of deleted repositories are kept: %v.", err)
	}
	if err := c.folder.safeCopies().Prune(); err != nil {
		c.note("Expired copies of ignored files are kept: %v.", err)
	}
}

var errInUse = errors.New("a prompt is using them, and the runner frees them when it has ended")

// collectSession deletes the files of a session that the server has deleted or released, or else an idle session's worktree.
func (c *collector) collectSession(ctx context.Context, sessionID string) error {
	if isGone, isSettled := c.askServer(ctx, sessionID); !isGone && !c.hasIdleWorktree(sessionID, isSettled) {
		return c.releaseBranch(ctx, sessionID)
	}
	unlock, ok := c.lockSession(ctx, sessionID)
	defer unlock()
	if !ok {
		c.postponed = true
		return errInUse
	}
	session, worktree := c.folder.session(sessionID), c.folder.worktreeDir(sessionID)
	record, err := session.Read()
	switch isGone, isSettled := c.askServer(ctx, sessionID); {
	case err != nil:
		return err
	case isGone:
		return c.deleteSession(ctx, sessionID, record)
	case c.hasIdleWorktree(sessionID, isSettled):
		return shadowgit.RemoveIdleWorktree(ctx, record.Project, worktree)
	}
	return nil
}

// releaseBranch detaches a worktree from its branch if a person has made it clean since its last prompt.
func (c *collector) releaseBranch(ctx context.Context, sessionID string) error {
	worktree := c.folder.worktreeDir(sessionID)
	if !shadowgit.HoldsBranch(worktree) || c.isRunning(sessionID) {
		return nil
	}
	unlock, ok := c.lockSession(ctx, sessionID)
	defer unlock()
	record, err := c.folder.session(sessionID).Read()
	if err != nil || !ok {
		return err
	}
	return shadowgit.ReleaseBranch(ctx, record.Project, worktree, record.Branch)
}

// lockSession keeps a session's executions from starting until unlock is called. It reports false if one is running.
func (c *collector) lockSession(ctx context.Context, sessionID string) (unlock func(), ok bool) {
	ticket := c.sessionLocks.enqueue(sessionID)
	waiting, cancel := context.WithTimeout(ctx, busyWait)
	defer cancel()
	return ticket.release, ticket.wait(waiting) == nil && !c.isRunning(sessionID)
}

func (c *collector) isRunning(sessionID string) bool {
	return c.isClaimed(func(work *claim) bool { return work.SessionID == sessionID })
}

// askServer reports whether a session was deleted or released, and whether its work was landed, accepted or discarded.
func (c *collector) askServer(ctx context.Context, sessionID string) (isGone, isSettled bool) {
	if c.api == nil {
		return false, false
	}
	reply, err := client.GetSessionHolder(ctx, c.api, sessionID)
	if client.Is(err, client.Unavailable, client.Foreign, client.RateLimited) {
		c.api, c.postponed = nil, true
	}
	if err != nil {
		return false, false
	}
	s := reply.Session
	return s == nil || s.Runner == nil || s.Runner.Id != c.runnerID, s != nil && s.Review != nil && *s.Review != client.ReviewStatusOpen
}

// hasIdleWorktree uses the modification time of the session's record, which each prompt writes.
func (c *collector) hasIdleWorktree(sessionID string, isSettled bool) bool {
	_, missing := os.Stat(c.folder.worktreeDir(sessionID))
	info, err := os.Stat(c.folder.session(sessionID).RecordFile())
	return missing == nil && err == nil && (isSettled || time.Since(info.ModTime()) >= c.keep.Worktrees)
}

// isClaimed reports whether a matching execution is running or has reports left to send. It also reports true if that is
// unknown.
func (c *collector) isClaimed(matches func(*claim) bool) bool {
	claims, err := c.folder.claims()
	return err != nil || slices.ContainsFunc(claims, matches)
}

// deleteSession deletes the session's folder last, so that a worktree with unsaved work is checked again in the next pass.
// Once that folder is gone, the session's marks in the project's shadow repository count as expired.
func (c *collector) deleteSession(ctx context.Context, sessionID string, record workdir.SessionRecord) error {
	session := c.folder.session(sessionID)
	err := errors.Join(os.RemoveAll(session.StateDir()), os.RemoveAll(session.AttachmentsDir()))
	if record.Branch != "" {
		err = errors.Join(err, c.shadows.Of(record.Dir).Remove(), shadowgit.RemoveWorktree(ctx, record.Project, c.folder.worktreeDir(sessionID)))
	}
	if err != nil && !errors.Is(err, shadowgit.ErrNoGit) {
		return err
	}
	return os.RemoveAll(string(session))
}

// collectSnapshots frees what has expired in one repository. shadow is nil if no directory uses the repository any more.
func (c *collector) collectSnapshots(ctx context.Context, store shadowgit.Store, shadow *workdir.Shadow) error {
	expired, err := c.expiredMarks(ctx, store)
	if err != nil || len(expired) == 0 && !c.thorough {
		return err
	}
	if shadow != nil {
		unlock, err := c.lockWhenIdle(ctx, shadow)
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

// lockWhenIdle waits until no claim needs a repository's unmarked snapshots. Until unlock is called, new work cannot open
// it.
func (c *collector) lockWhenIdle(ctx context.Context, s *workdir.Shadow) (unlock func(), err error) {
	for deadline := time.Now().Add(busyWait); time.Now().Before(deadline) && ctx.Err() == nil; wait.Sleep(ctx, busyWait/30) {
		reopen, closed := s.CloseIf(func() bool { return !c.isClaimed(func(work *claim) bool { return work.Dir == s.WorkDir }) })
		if closed {
			return reopen, nil
		}
	}
	c.postponed = true
	return nil, errInUse
}

// expiredMarks returns the marks of deleted sessions, and those of prompts that are too old. A session's own marks stay as
// long as the session, so that its diff never loses its start.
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
