package transport

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

var comment = []byte(":\n\n")

// serveStream follows the GraphQL over SSE protocol, in its "distinct connections" mode. If a stream ends without
// "complete", the client should resume it.
func (h *Handler) serveStream(ctx context.Context, w http.ResponseWriter, op *operation, refusals gqlerror.List) {
	defer h.renewDeadline(w) // for writing the end of the body, which may follow a long silence
	var keepingAlive sync.WaitGroup
	defer keepingAlive.Wait()
	ctx, stop := h.config.Gate.Watch(ctx)
	defer stop()
	if len(refusals) > 0 || !op.is(ast.Mutation) {
		defer context.AfterFunc(h.closing, stop)()
	}
	var results stream
	if len(refusals) == 0 {
		results = op.start(ctx) // before the headers, which tell the client that it is subscribed
	}

	w.Header().Set("Content-Type", typeStream+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	s := &eventStream{h: h, w: w}
	err := s.send(comment)
	keepingAlive.Go(func() { s.keepAlive(ctx, stop) })

	if err == nil && len(refusals) == 0 {
		refusals, err = results(s.next)
	}
	if err == nil && len(refusals) > 0 {
		err = s.next(&result{Errors: refusals})
	}
	if err == nil {
		_ = s.send([]byte("event: complete\ndata:\n\n"))
	}
}

type eventStream struct {
	h *Handler

	mu sync.Mutex // guards w
	w  http.ResponseWriter
}

func (s *eventStream) next(r *result) error {
	return s.send(r.framed("event: next\ndata: ", "\n\n")...)
}

func (s *eventStream) send(parts ...[]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.h.write(s.w, parts...); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

// keepAlive sends comments, which keep proxies from closing an idle stream and detect a dead client.
func (s *eventStream) keepAlive(ctx context.Context, gone func()) {
	ticker := time.NewTicker(keepAliveEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if s.send(comment) != nil {
				gone()
			}
		}
	}
}
