package mcp

import (
	"context"
	"errors"
	"time"

	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

// maxWait keeps a call inside the 60 seconds after which some clients give up on it.
const maxWait = 50 * time.Second

// waitDuration returns how long a call waits. A request for more than maxWait gets maxWait, not an error.
func waitDuration(waitSeconds *int, otherwise time.Duration) time.Duration {
	if waitSeconds == nil {
		return otherwise
	}
	return time.Duration(min(max(*waitSeconds, 0), int(maxWait/time.Second))) * time.Second
}

// await calls check now and after each event that passes the filter, until it is done or the wait is over.
func (c *call) await(ctx context.Context, wait time.Duration, filter eventlog.Filter, check func() (done bool, err error)) error {
	if wait == 0 {
		_, err := check()
		return err
	}
	from, err := c.Events.Head(ctx)
	if err != nil {
		return err
	}
	forget := memlimit.Mark(ctx) // each check discards what the last one read
	if done, err := check(); done || err != nil {
		return err
	}
	waiting, stop := context.WithTimeout(ctx, wait)
	defer stop()
	defer context.AfterFunc(c.request, stop)()
	defer context.AfterFunc(c.closing, stop)()
	events, err := c.Events.Follow(memlimit.Without(waiting), filter, from)
	if err == nil {
		for _, err = range events {
			if err != nil {
				break
			}
			forget()
			if done, err := check(); done || err != nil {
				return err
			}
		}
	}
	switch cause := context.Cause(c.request); {
	case errors.Is(cause, auth.ErrRefused):
		return cause
	case waiting.Err() != nil:
		return nil
	}
	return err
}
