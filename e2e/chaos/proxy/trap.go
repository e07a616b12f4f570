package proxy

import (
	"bytes"
	"regexp"
	"sync/atomic"
)

// Moment is a point in the exchange of messages for one write.
type Moment int

const (
	// BeforeCommit is when the work is done, and the commit request is in flight.
	BeforeCommit Moment = iota
	// AfterCommit is when the write is committed, and the reply that confirms it is in flight.
	AfterCommit
	moments
)

// trap counts down the connections that it has yet to close.
type trap struct{ left atomic.Int64 }

func (t *trap) spring() bool { return t.left.Add(-1) >= 0 }

// Trap closes the next n connections that reach a moment, and drops the data in flight. end removes the trap, and
// returns how many connections it closed.
func (p *Proxy) Trap(at Moment, n int) (end func() int) {
	p.traps[at].left.Store(int64(n))
	return func() int { return n - int(max(p.traps[at].left.Swap(0), 0)) }
}

// Protocol creates the watcher for one connection.
type Protocol func() watcher

// watcher sees each read, and reports whether it is a commit request or the reply to one. It does not reassemble a
// message that is split across reads, so it may miss a moment, but it never reports a false one.
type watcher struct{ request, reply func([]byte) bool }

func never([]byte) bool { return false }

func has(data []byte, part string) bool { return bytes.Contains(data, []byte(part)) }

// Opaque is a Protocol that recognizes no moments.
func Opaque() watcher { return watcher{never, never} } //nolint:revive // only the proxy calls a Protocol

var (
	// preparing matches the name and the verb in a Parse message.
	preparing = regexp.MustCompile("(stmtcache_[0-9a-f]+)\x00(INSERT|COMMIT)")
	// binding matches a prepared statement's name in a Bind message.
	binding = regexp.MustCompile("(?s)B....\x00(stmtcache_[0-9a-f]+)\x00")
)

// Postgres recognizes the COMMIT of a transaction that inserts something, and its CommandComplete.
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

// GraphQL recognizes the reply to a mutation that succeeded, except a claim that found no work.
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

// Forge recognizes the reply to a push that succeeded, and to a pull request that was opened.
func Forge() watcher { //nolint:revive // only the proxy calls a Protocol
	return watcher{never, func(data []byte) bool { return has(data, "unpack ok") || has(data, "HTTP/1.1 201 ") }}
}
