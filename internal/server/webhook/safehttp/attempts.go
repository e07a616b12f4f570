package safehttp

import (
	"time"

	"github.com/errand/errand/internal/base/backoff"
)

const (
	firstBackoff  = 5 * time.Second
	maxBackoff    = 10 * time.Minute
	maxRetryAfter = time.Hour
	// attemptLease is how long an attempt excludes other workers. It expires only if its worker has died.
	attemptLease = Timeout + 10*time.Second
)

// Attempts is the stored retry state of one request. It is saved before each attempt, so that two workers never make
// the request at once.
type Attempts struct {
	Tries int
	// NotBefore is the end of the backoff after a failure or, while Posting, the end of the attempt's lease.
	NotBefore time.Time `bun:",nullzero"`
	Posting   bool
}

// Waits reports whether it is too early for an attempt.
func (a Attempts) Waits(now time.Time) bool { return now.Before(a.NotBefore) }

// UnderWay reports whether a worker is making an attempt.
func (a Attempts) UnderWay(now time.Time) bool { return a.Posting && a.Waits(now) }

// Is reports whether no other attempt has begun or ended since begun was recorded.
func (a Attempts) Is(begun Attempts) bool {
	return a.Posting && a.Tries == begun.Tries && a.NotBefore.Equal(begun.NotBefore)
}

// Begin records the start of an attempt.
func (a *Attempts) Begin(now time.Time) {
	*a = Attempts{Tries: a.Tries + 1, NotBefore: now.Add(attemptLease), Posting: true}
}

// Fail records a failed attempt, and sets the backoff before the next.
func (a *Attempts) Fail(now time.Time, f *Failure) {
	wait := backoff.Exponential{First: firstBackoff, Max: maxBackoff}.After(a.Tries)
	a.Posting, a.NotBefore = false, now.Add(max(wait, min(f.RetryAfter, maxRetryAfter)))
}
