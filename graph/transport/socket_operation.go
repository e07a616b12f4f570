package transport

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/auth"
)

const maxOperations = 100

var errTooManyOperations = fault.Limit("", "a socket runs at most %d operations at once; end one, or open another socket", maxOperations)

// running is an operation on a socket.
type running struct {
	stop    func()
	stopped atomic.Bool // by the client
	// resultPrefix is the start of each message that carries one of its results.
	resultPrefix []byte
}

// startOperation returns only once a subscription is established, so that the subscription sees the effects of the
// socket's next message.
func (s *socket) startOperation(ctx context.Context, operationID string, payload json.RawMessage, release func()) (started bool) {
	if s.legacy {
		s.stopOperation(operationID) // in the legacy protocol, a repeated id replaces the operation
	}
	s.mu.Lock()
	duplicate, count := s.running[operationID] != nil, len(s.running)
	s.mu.Unlock()
	if duplicate {
		s.close(closeDuplicateID, "Subscriber for "+operationID+" already exists")
		return false
	}
	params, err := decodeRequest(payload)
	if err != nil && !s.legacy {
		s.refuseInvalid(ctx, err)
		return false
	}
	if count >= maxOperations {
		err = errTooManyOperations
	}
	if err != nil {
		s.fail(operationID, s.h.refusal(ctx, err))
		return false
	}

	// Each operation is authenticated again, so that none runs with rights that have been taken away.
	ctx = s.h.config.Gate.Identify(ctx, s.authorization)
	if err := auth.Throttled(ctx); err != nil {
		s.fail(operationID, s.h.refusal(ctx, err))
		return false
	}
	op, refusals := s.h.prepare(ctx, params)
	if len(refusals) > 0 {
		s.fail(operationID, refusals)
		return false
	}
	answered := func() {}
	if op.is(ast.Mutation) {
		if !s.mutating.TryRLock() {
			return false // the socket is closing, and the client will resend it on the next one
		}
		answered = sync.OnceFunc(s.mutating.RUnlock)
	}
	ctx, stop := s.h.config.Gate.Watch(ctx)
	self := &running{stop: stop, resultPrefix: fmt.Appendf(nil, `{"id":%s,"type":%q,"payload":`, encode(operationID), s.result)}
	s.mu.Lock()
	s.running[operationID] = self
	s.mu.Unlock()
	results := op.start(ctx)

	s.workers.Go(func() {
		defer release()
		defer stop()
		defer answered()
		refusals, err := results(func(r *result) error { return s.sendResult(self, r) })
		switch {
		case !s.forget(operationID, self): // the client stopped it, and expects nothing more
		case err != nil:
			answered()
			s.askToResume(websocket.StatusTryAgainLater)
		case len(refusals) > 0:
			s.fail(operationID, refusals)
		default:
			_ = s.send(outgoing{ID: operationID, Type: "complete"})
		}
	})
	return true
}

// fail ends an operation with an error. No "complete" message follows.
func (s *socket) fail(operationID string, refusals gqlerror.List) {
	var payload any = refusals
	if s.legacy {
		payload = refusals[0] // in the legacy protocol, the message holds one error
	}
	_ = s.send(outgoing{ID: operationID, Type: "error", Payload: payload})
}

func (s *socket) stopOperation(operationID string) (wasRunning bool) {
	s.mu.Lock()
	op := s.running[operationID]
	delete(s.running, operationID)
	s.mu.Unlock()
	if op != nil {
		op.stopped.Store(true)
		op.stop()
	}
	return op != nil
}

// forget frees an operation's id, and reports whether the id still belonged to that operation.
func (s *socket) forget(operationID string, op *running) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[operationID] != op {
		return false
	}
	delete(s.running, operationID)
	return true
}
