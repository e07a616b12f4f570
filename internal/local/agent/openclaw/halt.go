package openclaw

import (
	"cmp"
	"context"
	"errors"
	"time"
)

const (
	// haltTimeout is short, since a stop, a pause or the runner's exit waits for it.
	haltTimeout  = 30 * time.Second
	haltInterval = 100 * time.Millisecond
)

var (
	errStillWorking = errors.New("its run does not end")
	errRecovering   = errors.New("it has restarted, and has not taken the run up again")
)

// pageReader reads the end of a session's transcript.
type pageReader func(context.Context) (page, error)

func (s *session) readLatest(ctx context.Context) (page, error) { return s.page(ctx, 0, 1) }

// halt stops all work in the session. It returns an error if it cannot confirm that the work has stopped.
func (s *session) halt(ctx context.Context, readPage pageReader) error {
	return s.haltWithin(ctx, min(haltTimeout, s.cfg.Patience), readPage)
}

func (s *session) haltWithin(ctx context.Context, timeLimit time.Duration, readPage pageReader) error {
	began := time.Now()
	for pause := haltInterval; ; pause = min(2*pause, retryInterval) {
		err := s.tryToHalt(ctx, readPage)
		if !isTransientError(err) || time.Since(began) >= timeLimit {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (s *session) tryToHalt(ctx context.Context, readPage pageReader) error {
	now, err := readPage(ctx)
	if err != nil {
		return err
	}
	switch {
	case now.SessionInfo.HasActiveRun:
		return cmp.Or(s.abort(ctx), errStillWorking)
	case now.willContinueRun():
		// An abort ends a run that is waiting for subagents. A run that a restart interrupted can be aborted only after
		// it has resumed.
		return cmp.Or(s.abort(ctx), s.cancelTasks(ctx), errRecovering)
	default:
		return s.cancelTasks(ctx)
	}
}

func (s *session) abort(ctx context.Context) error {
	return s.call(ctx, "sessions.abort", object{"key": s.key, "clearQueued": true}, nil)
}

// cancelTasks cancels what survives an abort: subagents, and background commands, which include any command that takes
// more than a few seconds. It succeeds only if it finds none, because a task may survive its cancellation, and its end
// may wake the agent.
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
