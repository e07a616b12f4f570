// Package backoff computes the wait between attempts, for retries whose state is stored rather than held in memory.
package backoff

import "time"

// Exponential is a wait that starts at First and doubles with each failure, up to Max.
type Exponential struct {
	First, Max time.Duration
}

// After returns the wait that follows a number of failures in a row.
func (e Exponential) After(failures int) time.Duration {
	wait := e.First
	for ; failures > 1 && wait < e.Max; failures-- {
		wait *= 2
	}
	return min(wait, e.Max)
}
