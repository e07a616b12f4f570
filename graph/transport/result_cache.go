package transport

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	// largestShared is about what each subscriber may hold without drawing on the memory pool.
	largestShared = 64 << 10
	// sharedBytes bounds the cache of recent results. Each entry counts its data plus entryOverhead.
	sharedBytes   = 4 << 20
	entryOverhead = 320
)

// resultCache lets the subscribers of one audience share a result, so that each event is resolved once per audience.
type resultCache struct {
	// clock is a logical clock. It orders the starts of subscriptions, and the starts and ends of resolutions.
	clock atomic.Int64

	mu     sync.RWMutex // guards the rest
	byKey  map[resultKey]*cachedResult
	oldest []*cachedResult
	bytes  int
}

type resultKey struct {
	audience audience
	seq      int64
}

// cachedResult is one resolution of an event.
type cachedResult struct {
	key   resultKey
	began int64
	done  chan struct{}
	// These are set before done is closed. result stays nil if it is large or has errors, and each subscriber then
	// resolves the event itself.
	ended     int64
	result    *result
	abandoned bool
}

// cacheReader is one subscription's access to its audience's results.
type cacheReader struct {
	resultCache *resultCache
	audience    audience
	// seen is the logical time by which everything sent to the subscription had been read from the database. The
	// subscription uses no result that began earlier, or its client could see older data after newer.
	seen int64
}

func (s *resultCache) join(a audience) *cacheReader {
	return &cacheReader{resultCache: s, audience: a, seen: s.clock.Add(1)}
}

// take returns an event's result if another subscriber has resolved it, waiting if that is in progress. Otherwise it
// returns offer: the caller resolves the event, and passes the result of its first attempt to offer. Both are nil once
// ctx has ended.
func (s *cacheReader) take(ctx context.Context, seq int64) (_ *result, offer func(*result)) {
	for {
		found, mine := s.resultCache.find(resultKey{s.audience, seq}, s.seen)
		if mine {
			return nil, func(r *result) {
				s.resultCache.finish(found, r, ctx.Err() != nil)
				s.seen = found.ended
			}
		}
		select {
		case <-found.done: // the usual case, and cheaper than a select on two channels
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
			s.seen = found.began // so that find skips this entry
		default:
			return nil, func(*result) { s.readNow() }
		}
	}
}

// readNow records that this subscriber has just resolved an event without the cache, so that it never reuses a result which was begun earlier.
func (s *cacheReader) readNow() { s.seen = s.resultCache.clock.Add(1) }

// find returns the entry for key if it began after a logical time. Otherwise it starts a new entry, which the caller
// must finish.
func (s *resultCache) find(key resultKey, after int64) (found *cachedResult, mine bool) {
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
	s.byKey[key] = &cachedResult{key: key, began: s.clock.Add(1), done: make(chan struct{})}
	return s.byKey[key], true
}

func (s *resultCache) finish(made *cachedResult, r *result, abandoned bool) {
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

func (s *cachedResult) size() int {
	if s.result == nil {
		return entryOverhead
	}
	return entryOverhead + len(s.result.Data)
}
