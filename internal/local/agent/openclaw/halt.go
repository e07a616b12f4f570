package openclaw

import (
	"cmp"
	"context"
	"errors"
	"time"
)

const (
	// haltPatience is short, since a stop, a pause or the runner's exit waits for it.
	haltPatience = 30 * time.Second
	haltInterval = 100 * time.Millisecond
)

var (
	errStillWorking = errors.New("its run does not end")
	errRecovering   = errors.New("it has restarted, and has not taken the run up again")
)

// looker reads the end of a session's transcript.
type looker func(context.Context) (page, error)

func (s *session) glance(ctx context.Context) (page, error) { return s.page(ctx, 0, 1) }

// halt returns once nothing is at work in the session, or says why that is not certain.
func (s *session) halt(ctx context.Context, look looker) error {
	return s.haltWithin(ctx, min(haltPatience, s.cfg.Patience), look)
}

func (s *session) haltWithin(ctx context.Context, patience time.Duration, look looker) error {
	began := time.Now()
	for pause := haltInterval; ; pause = min(2*pause, retryInterval) {
		err := s.tryToHalt(ctx, look)
		if !passing(err) || time.Since(began) >= patience {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (s *session) tryToHalt(ctx context.Context, look looker) error {
	now, err := look(ctx)
	if err != nil {
		return err
	}
	switch {
	case now.SessionInfo.HasActiveRun:
		return cmp.Or(s.abort(ctx), errStillWorking)
	case now.owesRun():
		// An abort ends a run that waits for its subagents, but one that a restart cut off only once it has begun again.
		return cmp.Or(s.abort(ctx), s.cancelTasks(ctx), errRecovering)
	default:
		return s.cancelTasks(ctx)
	}
}

func (s *session) abort(ctx context.Context) error {
	return s.call(ctx, "sessions.abort", object{"key": s.key, "clearQueued": true}, nil)
}

// cancelTasks ends what outlives an abort: subagents, and commands in the background, where the gateway puts any that
// takes more than some seconds. Only finding none is success: a task may outlast its cancellation, and its end may
// wake the agent.
func (s *session) cancelTasks(ctx context.Context) (found error) {
	var list struct{ Tasks []struct{ ID, Kind string } }
	if err := s.call(ctx, "tasks.list", object{"sessionKey": s.key, "status": []string{"queued", "running"}, "limit": 500}, &list); err != nil {
		return err
	}
	for _, task := range list.Tasks {
		if task.Kind == "cli" {
			continue // It is the record of a run.
		}
		if err := s.call(ctx, "tasks.cancel", object{"taskId": task.ID}, nil); err != nil {
			return err
		}
		found = errStillWorking
	}
	return found
}
