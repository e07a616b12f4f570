package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/cenkalti/backoff/v5"
)

// Forever is the Patience of a client that retries until its context ends. Such a client also retries when a proxy
// answers instead of the server, which other clients report as a wrong URL.
const Forever = time.Duration(math.MaxInt64)

// Retry says how calls are retried after a temporary error (see [Passing]). The zero value tries once.
type Retry struct {
	// Patience is how long to keep retrying. It counts from a call's first failure, since a call may run for a long time
	// before it fails.
	Patience time.Duration
	// OnRetry, if set, is called with the first failure of each call that is retried.
	OnRetry func(error)
}

// WithRetry returns a copy of c that retries calls after a temporary error (see [Passing]), for up to patience. A
// mutation that is not idempotent is only sent again if it cannot have run. If onRetry is not nil, it is called with
// the first failure of each call.
func (c *Client) WithRetry(patience time.Duration, onRetry func(error)) *Client {
	other := *c
	other.retry = Retry{Patience: patience, OnRetry: onRetry}
	return &other
}

// NewKey returns a new idempotency key.
func NewKey() string { return rand.Text() }

// idempotentMutations are the mutations that are safe to send twice, by their nature or thanks to an idempotency key.
var idempotentMutations = map[string]bool{
	"AcknowledgeMessage": true, "AddDeliverable": true, "AddPretask": true, "AnnounceRunner": true,
	"AskQuestion": true, "ClaimExecution": true, "CreateTask": true, "FinishExecution": true,
	"CreateChildTask": true, "ReportCondition": true, "SubmitVerdict": true,
	"RenewLease": true, "ReorderPretasks": true, "ReportCheckpoint": true, "ReportMessages": true,
	"ReportNoDiff": true, "ReportSession": true, "ReportSteps": true, "ReportUsage": true,
	"RestartTask": true, "RevertSubtask": true, "RunNextPretask": true, "SendMessage": true,
	"SendPrompt": true, "StartTask": true, "UpdateInstructions": true, "UpdatePretask": true,
	"UpdateTask": true, "WithdrawQuestion": true, "ReportChecks": true, "ReportStall": true, "SetDailyCap": true,
	"ReportBranch": true, "ReportPullRequest": true, "AnswerFileRequest": true,
	"LandSession": true, "AcceptSession": true, "DiscardSession": true, "AddComment": true, "SendComments": true,
	"RemoveTrigger": true, "ReplayDelivery": true, "SignOffRunner": true, "ConnectPhone": true, "DisconnectPhone": true,
	"Heartbeat": true,
}

// effect is what a call does to the server.
type effect int

const (
	readOnly effect = iota
	idempotent
	notIdempotent
)

func effectOf(req *graphql.Request) effect {
	switch {
	case strings.HasPrefix(strings.TrimSpace(req.Query), "query"):
		return readOnly
	case idempotentMutations[req.OpName]:
		return idempotent
	}
	return notIdempotent
}

// Do calls attempt, which must be idempotent, and retries it after a temporary error.
func (r Retry) Do(ctx context.Context, attempt func() error) error {
	return r.do(ctx, readOnly, attempt)
}

func (r Retry) do(ctx context.Context, kind effect, attempt func() error) error {
	var began time.Time
	var unanswered error // the failure of a try that may have changed something
	for first, pauses := true, newBackoff(); ; first = false {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !Passing(err):
			return err
		case kind != readOnly && Is(err, Unavailable) && !NeverSent(err):
			unanswered = err
		}
		if first {
			began = time.Now()
		}
		timedOut := time.Since(began)+waitAskedBy(err) >= r.Patience
		if unanswered != nil && (timedOut || kind == notIdempotent) {
			// Return the earlier failure. A later try that was rejected does not prove that the earlier one had no effect.
			return fmt.Errorf("%w; the request may have taken effect, so check before you repeat it", unanswered)
		}
		if timedOut {
			return err
		}
		if first && r.OnRetry != nil {
			r.OnRetry(err)
		}
		if err := pause(ctx, pauses, err); err != nil {
			return err
		}
	}
}

// newBackoff has a low maximum, because a restarted server gives runners only one lease period to reconnect.
func newBackoff() backoff.BackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.MaxInterval = 50*time.Millisecond, 3*time.Second
	return b
}

// pause waits after a failure. It adds the backoff to any Retry-After, so that rate-limited callers do not all retry at
// once.
func pause(ctx context.Context, pauses backoff.BackOff, failure error) error {
	select {
	case <-time.After(waitAskedBy(failure) + pauses.NextBackOff()):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func waitAskedBy(err error) time.Duration {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.RetryAfter
	}
	return 0
}
