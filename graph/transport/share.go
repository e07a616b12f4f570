package transport

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	// largestShared is about what each subscriber may hold without a ration.
	largestShared = 64 << 10
	// sharedBytes is how much of the latest results is kept, at shareCost more for each.
	sharedBytes = 4 << 20
	shareCost   = 320
)

// shares has each event resolved once for each audience.
type shares struct {
	// clock orders the beginnings of subscriptions, and the beginnings and ends of resolutions.
	clock atomic.Int64

	mu     sync.RWMutex // guards the rest
	byKey  map[shareKey]*share
	oldest []*share
	bytes  int
}

type shareKey struct {
	audience audience
	seq      int64
}

// share is one resolution of an event.
type share struct {
	key   shareKey
	began int64
	done  chan struct{}
	// These are set by then. A result that is large or has errors is left out, and each subscriber makes their own.
	ended     int64
	result    *result
	abandoned bool
}

// seat is one subscription's place in its audience.
type seat struct {
	shares   *shares
	audience audience
	// seen is a time by which all that it was shown had been read. It takes nothing that began before, or a client could go back in time.
	seen int64
}

func (s *shares) join(a audience) *seat { return &seat{shares: s, audience: a, seen: s.clock.Add(1)} }

// take returns an event's result if somebody else has made it, or is making it. Otherwise the caller makes it, and passes
// its first try to offer. Both are nil once ctx has ended.
func (s *seat) take(ctx context.Context, seq int64) (_ *result, offer func(*result)) {
	for {
		found, mine := s.shares.find(shareKey{s.audience, seq}, s.seen)
		if mine {
			return nil, func(r *result) {
				s.shares.finish(found, r, ctx.Err() != nil)
				s.seen = found.ended
			}
		}
		select {
		case <-found.done: // the usual case, and cheaper alone
		default:
			select {
			case <-found.done:
			case <-ctx.Done():
				return nil, nil
			}
		}
		switch {
		case found.result != nil:
			s.seen = found.ended
			return found.result, nil
		case found.abandoned:
			s.seen = found.began // which rules it out
		default:
			return nil, func(*result) { s.readNow() }
		}
	}
}

// readNow records that the subscription has read a state by itself.
func (s *seat) readNow() { s.seen = s.shares.clock.Add(1) }

// find returns the share that began after a time, and begins it if there is none.
func (s *shares) find(key shareKey, after int64) (found *share, mine bool) {
	s.mu.RLock()
	found = s.byKey[key]
	s.mu.RUnlock()
	if found != nil && found.began > after {
		return found, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if found = s.byKey[key]; found != nil && found.began > after {
		return found, false
	}
	s.byKey[key] = &share{key: key, began: s.clock.Add(1), done: make(chan struct{})}
	return s.byKey[key], true
}

func (s *shares) finish(made *share, r *result, abandoned bool) {
	if made.abandoned = abandoned; !abandoned && r != nil && len(r.Errors) == 0 && len(r.Data) <= largestShared {
		made.result = r.forSharing()
	}
	made.ended = s.clock.Add(1)
	close(made.done)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.oldest, s.bytes = append(s.oldest, made), s.bytes+made.size()
	for s.bytes > sharedBytes {
		gone := s.oldest[0]
		s.oldest[0] = nil
		s.oldest, s.bytes = s.oldest[1:], s.bytes-gone.size()
		if s.byKey[gone.key] == gone {
			delete(s.byKey, gone.key)
		}
	}
}

func (s *share) size() int {
	if s.result == nil {
		return shareCost
	}
	return shareCost + len(s.result.Data)
}
