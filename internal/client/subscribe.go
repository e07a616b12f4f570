package client

import (
	"context"
	"iter"

	"github.com/Khan/genqlient/graphql"
)

// TaskEvents yields a task's events after a cursor, in order and once each, through any number of reconnects and server
// restarts. It ends with one error: the context's, or a permanent one such as [CursorExpired].
func (c *Client) TaskEvents(ctx context.Context, taskID, after string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		variables := &__taskFeedInput{TaskId: taskID, After: after}
		req := &graphql.Request{OpName: "taskFeed", Query: taskFeed_Operation, Variables: variables}
		err := subscribe(ctx, c, req, func(data *taskFeedResponse) bool {
			variables.After = data.TaskEvents.GetCursor()
			return yield(data.TaskEvents, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Watch calls wake whenever there may have been an event of one of these types, until ctx ends. It is for callers that
// reread the state when woken. The first call to wake comes once no later event can be missed. Watch retries after
// every error, and calls wake then too, so that the caller's own read reports a persistent error.
func (c *Client) Watch(ctx context.Context, types []string, wake func(WakeUp)) {
	for pauses := newBackoff(); ; {
		start, err := GetEventCursor(ctx, c)
		wake(WakeUp{})
		if err == nil {
			variables := &__wakeUpsInput{Types: types, After: start.EventCursor}
			req := &graphql.Request{OpName: "wakeUps", Query: wakeUps_Operation, Variables: variables}
			_ = subscribe(ctx, c, req, func(data *wakeUpsResponse) bool {
				variables.After = data.Events.Cursor
				wake(data.Events)
				return true
			})
		}
		if pause(ctx, pauses, err) != nil {
			return
		}
	}
}

// subscribe runs a subscription, and sends req again whenever the stream is lost. handle must therefore advance the
// cursor in req's variables. It returns nil once handle returns false.
func subscribe[T any](ctx context.Context, c *Client, req *graphql.Request, handle func(*T) bool) error {
	pauses, reported := newBackoff(), false
	for {
		var failure error
		err := c.stream(ctx, req, func(r result) bool {
			data := new(T)
			if failure = r.into(data); failure != nil {
				return false
			}
			pauses.Reset()
			reported = false
			return handle(data)
		})
		if err == nil {
			err = failure
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !Passing(err):
			return err
		case NeverSent(err) && !reported && c.retry.OnRetry != nil:
			reported = true
			c.retry.OnRetry(err)
		}
		if err := pause(ctx, pauses, err); err != nil {
			return err
		}
	}
}
