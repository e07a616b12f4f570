package openclaw

import (
	"context"
	"slices"
)

// catchUp reports the transcript's new entries, each once, and returns the session's state.
func (r *run) catchUp(ctx context.Context) (page, error) {
	now, err := r.session.readBack(ctx, func(m message) bool { return r.seen[m.Meta.ID] })
	if err != nil {
		return now, err
	}
	for rest := now.Messages; len(rest) > 0; {
		first := rest[0]
		n := slices.IndexFunc(rest, func(m message) bool { return m.Meta.ID != first.Meta.ID })
		if n < 0 {
			n = len(rest)
		}
		parts := rest[:n]
		if rest = rest[n:]; first.Meta.ID == "" || r.seen[first.Meta.ID] {
			continue // A message without an id is not in the transcript yet.
		}
		if parts, err = r.session.fetchFullEntry(ctx, parts); err != nil {
			return now, err
		}
		r.markDelivered(first)
		for _, m := range parts {
			r.progress.report(m)
		}
	}
	return now, nil
}

// markDelivered records that the conversation contains a message.
func (r *run) markDelivered(m message) {
	if !r.announced {
		r.announced = true
		r.host.Conversation(r.session.key)
	}
	if m.Meta.ID != "" {
		r.seen[m.Meta.ID] = true
	}
	if id, ok := m.inputID(); ok {
		r.delivered[id] = true
	}
	for _, result := range m.results() {
		if id, ok := result.settledID(); ok {
			r.delivered[id] = true
		}
	}
}
