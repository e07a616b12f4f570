package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/cenkalti/backoff/v5"
)

// Forever is the patience of a client that retries until its context ends.
// It also waits while a proxy answers in the server's place, which to any other client means a wrong URL.
const Forever = time.Duration(math.MaxInt64)

// WithRetry returns a copy of c that, for as long as patience, repeats calls that fail as [Unavailable].
// A mutation that is not safe to repeat is sent again only if it was never sent.
// If onRetry is not nil, it hears the first failure of each call.
func (c *Client) WithRetry(patience time.Duration, onRetry func(error)) *Client {
	other := *c
	other.patience, other.onRetry = patience, onRetry
	return &other
}

// NewKey returns a new idempotency key.
func NewKey() string { return rand.Text() }

// repeatable holds the mutations that change nothing the second time, by their nature or by their idempotency key.
var repeatable = map[string]bool{
	"AcknowledgeMessage": true, "AddDeliverable": true, "AddPretask": true, "AnnounceRunner": true,
	"AskQuestion": true, "ClaimExecution": true, "CreateTask": true, "FinishExecution": true,
	"RenewLease": true, "ReorderPretasks": true, "ReportCheckpoint": true, "ReportMessages": true,
	"ReportNoDiff": true, "ReportSession": true, "ReportSteps": true, "ReportUsage": true,
	"RestartTask": true, "RevertSubtask": true, "RunNextPretask": true, "SendMessage": true,
	"SendPrompt": true, "StartTask": true, "UpdateInstructions": true, "UpdatePretask": true,
	"UpdateTask": true, "WithdrawQuestion": true,
}

// effect is what a call does to the server.
type effect int

const (
	reads effect = iota
	changesOnce
	changesEachTime
)

func effectOf(req *graphql.Request) effect {
	switch {
	case strings.HasPrefix(strings.TrimSpace(req.Query), "query"):
		return reads
	case repeatable[req.OpName]:
		return changesOnce
	}
	return changesEachTime
}

func (c *Client) retry(ctx context.Context, does effect, attempt func() error) error {
	began, pauses := time.Now(), newBackoff()
	var unanswered error // the failure of a try that may have changed something
	for first := true; ; first = false {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !Is(err, Unavailable):
			return err
		case does != reads && !NeverSent(err):
			unanswered = err
		}
		spent := time.Since(began) >= c.patience
		if unanswered != nil && (spent || does == changesEachTime) {
			// A later try that found nobody listening must not pass for proof that nothing happened.
			return fmt.Errorf("%w; the request may have taken effect, so check before you repeat it", unanswered)
		}
		if spent {
			return err
		}
		if first && c.onRetry != nil {
			c.onRetry(err)
		}
		if err := pause(ctx, pauses); err != nil {
			return err
		}
	}
}

// newBackoff stays short at the top, because a restarted server gives runners only one lease to come back.
func newBackoff() backoff.BackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.MaxInterval = 50*time.Millisecond, 3*time.Second
	return b
}

func pause(ctx context.Context, pauses backoff.BackOff) error {
	select {
	case <-time.After(pauses.NextBackOff()):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
