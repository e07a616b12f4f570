package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

const (
	// DefaultPollInterval is how often a runner asks remotes and forges about unmerged work.
	DefaultPollInterval = time.Minute
	// branchInterval is how often it looks at the local branches.
	branchInterval = 10 * time.Second
	// watchTimeout bounds the work for one session, whose next prompt waits meanwhile.
	watchTimeout = 4 * time.Minute
)

// watcher keeps the server informed of the idle sessions' branches and pull requests.
type watcher struct {
	*Runner
	seen map[string]*watched // by session

	// These last for one pass. tips has each project's branches, and fetched the remotes' branches that are fresh.
	tips    map[string]map[string]string
	fetched map[string]bool
}

// watched is what a watcher remembers of one session.
type watched struct {
	// refs are those of its branch and its base, and state is what those were last reported for.
	refs  []string
	state string
	// nextPoll is when to ask its remote and its forge again. It is zero if its base is local.
	nextPoll time.Time
	// problem is the last error, which is logged only once.
	problem string
}

// watchBranches looks at the sessions after each execution, and regularly while any needs watching.
func (r *Runner) watchBranches(ctx context.Context) {
	select {
	case <-r.online:
	case <-ctx.Done():
	}
	w := &watcher{Runner: r, seen: map[string]*watched{}}
	for ctx.Err() == nil {
		changed, interval := r.branchChanged.Next(), min(branchInterval, r.cfg.PollInterval)
		if count, err := w.pass(ctx); err == nil && count == 0 {
			interval = collectInterval
		} else if err != nil && ctx.Err() == nil {
			r.cfg.Log.Debug("cannot list the sessions to watch", "reason", err)
		}
		wait.For(ctx, changed, interval)
	}
}

func (w *watcher) pass(ctx context.Context) (count int, err error) {
	sessions, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.LandingSession, client.Page, error) {
		reply, err := client.ListWatchedSessions(ctx, w.bot, w.id(), first, after)
		if err != nil {
			return nil, client.Page{}, err
		}
		return reply.Sessions.Nodes, reply.Sessions.PageInfo, nil
	})
	if err != nil {
		return 0, err
	}
	w.tips, w.fetched = map[string]map[string]string{}, map[string]bool{}
	maps.DeleteFunc(w.seen, func(sessionID string, _ *watched) bool {
		return !slices.ContainsFunc(sessions, func(s client.LandingSession) bool { return s.Id == sessionID })
	})
	for _, s := range sessions {
		seen := cmp.Or(w.seen[s.Id], &watched{})
		w.seen[s.Id] = seen
		err := w.watch(ctx, &s, seen)
		if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.RetryAt.After(seen.nextPoll) {
			seen.nextPoll = refusal.RetryAt
		}
		if err != nil && ctx.Err() == nil && err.Error() != seen.problem {
			seen.problem = err.Error()
			w.cfg.Log.Warn("cannot watch a session's branch", "session", s.Id, "reason", err)
		}
	}
	return len(sessions), nil
}

func (w *watcher) watch(ctx context.Context, listed *client.LandingSession, seen *watched) error {
	record, err := w.folder.session(listed.Id).Read()
	if err != nil || record.Project == "" || !isIdle(listed) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	if w.tips[record.Project] == nil {
		tips, err := branches.Open(record.Project, branches.Login{}).AllTips(ctx)
		if err != nil {
			return err
		}
		w.tips[record.Project] = tips
	}
	state := func() string {
		words := []string{listed.CurrentExecution.Id, text.Of(listed.Base)}
		for _, ref := range seen.refs {
			words = append(words, w.tips[record.Project][ref])
		}
		if seen.problem != "" { // Any branch may be the one that was missing.
			words = append(words, strconv.Itoa(len(w.tips[record.Project])))
		}
		return strings.Join(words, " ")
	}
	if state() == seen.state && (seen.nextPoll.IsZero() || time.Now().Before(seen.nextPoll)) {
		return nil
	}
	lock := w.sessionLocks.enqueue(listed.Id)
	defer lock.release()
	waiting, stopWaiting := context.WithTimeout(ctx, busyWait)
	defer stopWaiting()
	if lock.wait(waiting) != nil {
		return nil //nolint:nilerr // An execution has the session, and its end brings another pass.
	}
	if err = w.report(ctx, listed.Id, record.Project, seen); err == nil {
		seen.problem = ""
	}
	if !client.Is(err, client.Unavailable, client.Internal) {
		seen.state = state()
	}
	return err
}

// isWaitingForChildren reports whether a session's branch is finished for now, although its execution is not.
func isWaitingForChildren(s *client.LandingSession) bool {
	return s.CurrentExecution != nil && s.CurrentExecution.Trigger == client.TriggerChildren && s.CurrentExecution.StartedAt == nil
}

func isIdle(s *client.LandingSession) bool {
	return s.CurrentExecution != nil && s.CurrentExecution.Status.Finished()
}

// report reads the session again, since an execution may have changed it before the lock was free.
func (w *watcher) report(ctx context.Context, sessionID, project string, seen *watched) error {
	s, err := w.landings.Load(ctx, w.id(), sessionID, project)
	if err != nil || !isIdle(s.LandingSession) {
		return err
	}
	base, err := s.CurrentBase(ctx)
	if err != nil {
		return err
	}
	own, err := s.Branch(ctx)
	if err != nil {
		return err
	}
	if seen.refs = []string{branches.Branch{Name: own.Name}.Ref(), base.Ref()}; s.BaseOwner != nil {
		// The base changes when that session's work is merged into its own.
		if further, err := s.BaseOwner.CurrentBase(ctx); err == nil {
			seen.refs = append(seen.refs, further.Ref())
		}
	}
	if base.Remote == "" {
		seen.nextPoll = time.Time{}
	} else if !time.Now().Before(seen.nextPoll) {
		seen.nextPoll = time.Now().Add(w.cfg.PollInterval)
		if key := project + " " + base.Ref(); !w.fetched[key] {
			w.fetched[key] = true
			_, err = s.Repo.Fetch(ctx, base)
		}
		masker := newMasker(w.cfg)
		masker.WatchFolder(project)
		err = errors.Join(err, s.Follow(ctx, base, masker.Mask))
	}
	return errors.Join(err, s.ReportBranch(ctx, base))
}
