package proxy

import (
	"bytes"
	"regexp"
	"sync/atomic"
)

// Moment is a point in a write's exchange.
type Moment int

const (
	// BeforeCommit is when the work is done, and the request to keep it is on its way.
	BeforeCommit Moment = iota
	// AfterCommit is when the write is kept, and the reply that says so is on its way.
	AfterCommit
	moments
)

// trap counts down the connections that it has yet to close.
type trap struct{ left atomic.Int64 }

func (t *trap) spring() bool { return t.left.Add(-1) >= 0 }

// Trap closes the next n connections that reach a moment, and drops what was on its way.
// end takes the trap away, and returns how many it closed.
func (p *Proxy) Trap(at Moment, n int) (end func() int) {
	p.traps[at].left.Store(int64(n))
	return func() int { return n - int(max(p.traps[at].left.Swap(0), 0)) }
}

// Protocol makes the watcher of one connection.
type Protocol func() watcher

// watcher sees each read, and reports whether it is the request to commit, or the reply to that. It does not put
// together a message that is split over reads, so it may let a moment pass, but it does not invent one.
type watcher struct{ request, reply func([]byte) bool }

func never([]byte) bool { return false }

func has(data []byte, part string) bool { return bytes.Contains(data, []byte(part)) }

// Opaque is a protocol with no moments.
func Opaque() watcher { return watcher{never, never} } //nolint:revive // only the proxy calls a Protocol

var (
	// preparing matches the name and the verb in a Parse message.
	preparing = regexp.MustCompile("(stmtcache_[0-9a-f]+)\x00(INSERT|COMMIT)")
	// binding matches a prepared statement's name in a Bind message.
	binding = regexp.MustCompile("(?s)B....\x00(stmtcache_[0-9a-f]+)\x00")
)

// Postgres knows the COMMIT of a transaction that inserts something, and its CommandComplete.
func Postgres() watcher { //nolint:revive // only the proxy calls a Protocol
	var wrote atomic.Bool
	verbs := map[string]string{} // of this connection's prepared statements, by name
	return watcher{
		request: func(data []byte) bool {
			for _, match := range preparing.FindAllSubmatch(data, -1) {
				verbs[string(match[1])] = string(match[2])
			}
			runs := map[string]bool{"COMMIT": has(data, "Q\x00\x00\x00\x0bcommit\x00")}
			for _, match := range binding.FindAllSubmatch(data, -1) {
				runs[verbs[string(match[1])]] = true
			}
			return runs["COMMIT"] && (wrote.Load() || runs["INSERT"])
		},
		reply: func(data []byte) bool {
			if inserted := has(data, "INSERT 0 "); inserted || has(data, "C\x00\x00\x00\x0aBEGIN\x00") {
				wrote.Store(inserted)
			}
			return has(data, "C\x00\x00\x00\x0bCOMMIT\x00") && wrote.Swap(false)
		},
	}
}

// GraphQL knows the reply to a mutation that succeeded, other than a claim that found no work.
func GraphQL() watcher { //nolint:revive // only the proxy calls a Protocol
	var mutating atomic.Bool
	return watcher{
		request: func(data []byte) bool {
			if has(data, "mutation") {
				mutating.Store(true)
			}
			return false
		},
		reply: func(data []byte) bool {
			return mutating.Swap(false) && has(data, `"data":{`) && !has(data, `"errors"`) && !has(data, `"secret":null`)
		},
	}
}
