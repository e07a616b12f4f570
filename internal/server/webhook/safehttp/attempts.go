package safehttp

import (
	"time"

	"github.com/errand/errand/internal/base/backoff"
)

const (
	firstBackoff  = 5 * time.Second
	maxBackoff    = 10 * time.Minute
	maxRetryAfter = time.Hour
	// postingFor is how long an attempt keeps others away. It only runs out if its worker has died.
	postingFor = Timeout + 10*time.Second
)

// Attempts are the stored tries at one request. They are saved before each, so that no two workers make it at once.
type Attempts struct {
	Tries int
	// NotBefore is the end of the wait after a failure or, while Posting, of the try's time.
	NotBefore time.Time `bun:",nullzero"`
	Posting   bool
}

// Waits reports whether it is too early for a try.
func (a Attempts) Waits(now time.Time) bool { return now.Before(a.NotBefore) }

// UnderWay reports whether a worker is making a try.
func (a Attempts) UnderWay(now time.Time) bool { return a.Posting && a.Waits(now) }

// Is reports whether no other try has begun or ended since begun did.
func (a Attempts) Is(begun Attempts) bool {
	return a.Posting && a.Tries == begun.Tries && a.NotBefore.Equal(begun.NotBefore)
}

// Begin counts a try.
func (a *Attempts) Begin(now time.Time) {
	*a = Attempts{Tries: a.Tries + 1, NotBefore: now.Add(postingFor), Posting: true}
}

// Fail ends a try, and sets the wait before the next.
func (a *Attempts) Fail(now time.Time, f *Failure) {
	wait := backoff.Exponential{First: firstBackoff, Max: maxBackoff}.After(a.Tries)
	a.Posting, a.NotBefore = false, now.Add(max(wait, min(f.RetryAfter, maxRetryAfter)))
}
