// Package request tracks which HTTP request a context belongs to, and adds that to the log.
package request

import (
	"context"
	"log/slog"
	"net/netip"
	"sync"

	"github.com/errand/errand/internal/base/id"
)

// Request is one HTTP request. A WebSocket is one, with all its operations.
type Request struct {
	ID id.ID
	// Address is the client's address, behind any trusted proxies.
	Address netip.Addr

	mu    sync.Mutex // guards the rest
	notes []slog.Attr
	// prolonged is set while the request continues after its handler has returned.
	prolonged bool
	ended     func()
}

type key struct{}

// Begin returns the context of a new request.
func Begin(ctx context.Context, address netip.Addr) (context.Context, *Request) {
	r := &Request{ID: id.New(id.Request), Address: address}
	return context.WithValue(ctx, key{}, r), r
}

// Prolong keeps the current request open after its handler returns, until end is called.
func Prolong(ctx context.Context) (end func()) {
	r, ok := ctx.Value(key{}).(*Request)
	if !ok {
		return func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.prolonged = true
	return func() {
		r.mu.Lock()
		ended := r.ended
		r.prolonged = false
		r.mu.Unlock()
		if ended != nil {
			ended()
		}
	}
}

// WhenEnded calls f now or, if the request was prolonged, when it ends. Call it after the handler has returned.
func (r *Request) WhenEnded(f func()) {
	r.mu.Lock()
	later := r.prolonged
	r.ended = f
	r.mu.Unlock()
	if !later {
		f()
	}
}

// ID returns the id under which the current request is logged, or "" outside one.
func ID(ctx context.Context) id.ID {
	if r, ok := ctx.Value(key{}).(*Request); ok {
		return r.ID
	}
	return ""
}

// Network identifies the source of the current request for rate limits: its address or, for IPv6, the /64 that one
// customer gets.
func Network(ctx context.Context) string {
	r, ok := ctx.Value(key{}).(*Request)
	switch {
	case !ok:
		return ""
	case r.Address.Is6():
		return netip.PrefixFrom(r.Address, 64).Masked().String()
	}
	return r.Address.String()
}

// Note adds an attribute to the current request's log line. If two notes have the same name, the first is kept.
func Note(ctx context.Context, name, value string) {
	r, ok := ctx.Value(key{}).(*Request)
	if !ok || value == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, note := range r.notes {
		if note.Key == name {
			return
		}
	}
	r.notes = append(r.notes, slog.String(name, value))
}

// Notes returns the attributes that Note added.
func (r *Request) Notes() []slog.Attr {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notes
}
