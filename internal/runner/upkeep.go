package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/shadowgit"
)

const upkeepInterval = time.Hour

// keepTidy forgets the sessions that the server has deleted or released: after the runner's first announcement,
// and then now and again. announced gives the runner's id.
func (r *Runner) keepTidy(ctx context.Context, announced <-chan string) {
	var last time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case runnerID := <-announced:
			if time.Since(last) >= upkeepInterval {
				last = time.Now()
				r.tidy(ctx, runnerID)
				if err := r.confiner.launcher.Prune(); err != nil {
					r.cfg.Log.Warn("cannot free the sandbox's copies of deleted repositories", "reason", err)
				}
				if err := r.safeCopies().Prune(); err != nil {
					r.cfg.Log.Warn("cannot delete expired copies of ignored files", "reason", err)
				}
			}
		}
	}
}

func (r *Runner) tidy(ctx context.Context, runnerID string) {
	entries, _ := os.ReadDir(r.folder.sessionsDir()) // It is made with the first session.
	for _, entry := range entries {
		// With the turn in hand, the session cannot start here between the server's answer and the removal.
		turn := r.sessionTurns.take(entry.Name())
		if entry.IsDir() && turn.come() {
			if err := r.forgetIfGone(ctx, entry.Name(), runnerID); err != nil && ctx.Err() == nil {
				r.cfg.Log.Warn("a session's files are kept", "session", entry.Name(), "reason", err)
			}
		}
		turn.leave()
	}
}

func (r *Runner) forgetIfGone(ctx context.Context, sessionID, runnerID string) error {
	reply, err := client.GetSessionHolder(ctx, r.bot, sessionID)
	if err != nil || (reply.Session != nil && reply.Session.Runner != nil && reply.Session.Runner.Id == runnerID) {
		return err
	}
	session := r.folder.session(sessionID)
	record, err := session.read()
	if err = errors.Join(err, os.RemoveAll(session.stateDir()), os.RemoveAll(session.attachmentsDir())); err != nil {
		return err
	}
	// The record goes last, so a worktree with unsaved work is looked at again next time.
	if record.Branch != "" {
		if err := shadowgit.RemoveWorktree(ctx, record.Project, r.folder.worktreeDir(sessionID)); err != nil {
			return err
		}
		err = r.shadows.of(record.Dir).remove()
	} else if _, missing := os.Stat(record.Dir); missing == nil {
		_, err = inShadow(ctx, r.shadows.of(record.Dir), func(ctx context.Context, repo *shadowgit.Repo) (struct{}, error) {
			return struct{}{}, repo.Unmark(ctx, sessionID)
		})
	}
	if err != nil && !errors.Is(err, shadowgit.ErrNoGit) {
		return err
	}
	return os.RemoveAll(string(session))
}
