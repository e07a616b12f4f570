package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/errand/errand/internal/base/backoff"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/internal/wait"
)

// The client itself waits out an outage, for ever. These settings are for a server that answers, but with an error.
const (
	firstErrorPause = 50 * time.Millisecond
	errorPause      = 3 * time.Second
	// errorRetryTime outlasts a bad deployment or a database's failover. It is limited so that a report which always
	// fails cannot block the result behind it.
	errorRetryTime = 10 * time.Minute
	// minErrorTries keeps one call that waited out an outage from using that time up.
	minErrorTries = 5
)

// isRejected reports whether the server will never accept what it was sent.
func isRejected(err error) bool { return client.Is(err, client.InvalidInput, client.LimitExceeded) }

// isServerError reports whether the server or a proxy failed, so that the same call may still succeed.
func isServerError(err error) bool { return client.Is(err, client.Internal, client.Foreign) }

// retryServerErrors repeats an idempotent call while it fails with a server error, for up to errorRetryTime.
func retryServerErrors(ctx context.Context, log *slog.Logger, call func() error) error {
	began, pauses := time.Now(), backoff.Exponential{First: firstErrorPause, Max: errorPause}
	for tries := 1; ; tries++ {
		err := call()
		if !isServerError(err) || (tries >= minErrorTries && time.Since(began) >= errorRetryTime) {
			return err
		}
		if tries == 1 {
			log.Warn("a call failed and will be repeated", "reason", err)
		}
		if wait.Sleep(ctx, pauses.After(tries)); ctx.Err() != nil {
			return ctx.Err()
		}
	}
}
