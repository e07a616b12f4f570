package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

// socket is one WebSocket connection.
type socket struct {
	protocol
	h             *Handler
	conn          *websocket.Conn
	authorization string
	workers       sync.WaitGroup
	// These are set by connection_init.
	ready       bool
	budgetOwner id.ID

	// mutating is read-locked by each mutation until its result has been sent.
	mutating sync.RWMutex
	// writing is locked for each message, so that a message's write timeout does not run while it waits for another.
	writing sync.Mutex
	stalled watchdog

	mu      sync.Mutex // guards running
	running map[string]*running
}

func (s *socket) serve(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer s.workers.Wait()
	defer cancel()
	defer s.conn.CloseNow() //nolint:errcheck // it is usually closed already
	defer context.AfterFunc(s.h.closing, func() { s.askToResume(websocket.StatusServiceRestart) })()

	var negotiated bool
	if s.protocol, negotiated = protocols[s.conn.Subprotocol()]; !negotiated {
		s.close(closeBadProtocol, "ask for the subprotocol graphql-transport-ws or graphql-ws")
		return
	}
	initTimer := time.AfterFunc(s.h.StallTimeout, func() { s.close(closeInitTimeout, "Connection initialisation timeout") })
	defer initTimer.Stop()
	for {
		_, source, err := s.conn.Reader(context.WithoutCancel(ctx)) // closing the connection unblocks this
		if err != nil || !s.onNewStack(ctx, func() bool { return s.receive(ctx, source, initTimer) }) {
			return
		}
	}
}

// onNewStack calls f in a new goroutine and waits for it. It returns false if f panics. A goroutine keeps the stack
// that its deepest call needed, so this keeps the stack of a mostly idle socket small.
func (s *socket) onNewStack(ctx context.Context, f func() bool) bool {
	ended := make(chan bool)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				_ = s.h.refusal(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack())) // called only to log the panic
			}
			close(ended)
		}()
		ended <- f()
	}()
	return <-ended
}

// receive handles one message, and reports whether it could be read.
func (s *socket) receive(ctx context.Context, source io.Reader, initTimer *time.Timer) bool {
	// An operation keeps its message's memory budget until it ends.
	budgeted, release := s.h.config.Memory.ForCall(ctx, s.budgetOwner)
	var m incoming
	data, err := readAll(budgeted, source)
	if err != nil {
		release()
		s.refuseMessage(err)
		return false
	}
	switch err := json.Unmarshal(data, &m); {
	case err != nil || !s.legacy && !m.hasObjectOrNothing():
		s.refuseInvalid(ctx, errInvalidMessage)
	case m.Type == "connection_init" && s.ready:
		s.sendConnectionError(ctx, fault.Invalid("type", "connection_init was sent before; send it once"))
		s.close(closeRepeatedInit, "Too many initialisation requests")
	case m.Type == "connection_init":
		initTimer.Stop()
		s.ready = s.handleInit(ctx, m.Payload)
	case m.Type == s.start && !s.ready:
		s.close(closeUnauthorized, "Unauthorized")
	case m.Type == s.start && m.ID != "":
		if s.startOperation(budgeted, m.ID, m.Payload, release) {
			return true
		}
	default:
		s.handle(ctx, m)
	}
	release()
	return true
}

// refuseMessage closes the socket, because a message that could not be read has no id to reply to.
func (s *socket) refuseMessage(err error) {
	if fault.Is(err, fault.CodeLimitExceeded) {
		s.close(websocket.StatusMessageTooBig, string(fault.CodeLimitExceeded)+": the message is too large; send less at once")
	} else if errors.Is(err, memlimit.ErrBusy) {
		s.askToResume(websocket.StatusTryAgainLater)
	}
}

// refuseInvalid answers a message that is not part of the socket's protocol. With the legacy protocol, the socket stays
// open.
func (s *socket) refuseInvalid(ctx context.Context, err error) {
	s.sendConnectionError(ctx, err)
	if !s.legacy {
		s.close(closeBadRequest, err.Error())
	}
}

// sendConnectionError sends an error that belongs to no operation. Only the legacy protocol has a message for that.
func (s *socket) sendConnectionError(ctx context.Context, err error) {
	if s.legacy {
		_ = s.send(outgoing{Type: "connection_error", Payload: s.h.refusal(ctx, err)[0]})
	}
}

func (s *socket) handle(ctx context.Context, m incoming) {
	switch {
	case m.Type == s.stop && m.ID != "":
		if s.stopOperation(m.ID) && s.legacy {
			_ = s.send(outgoing{ID: m.ID, Type: "complete"})
		}
	case m.Type == "ping":
		_ = s.send(outgoing{Type: "pong"})
	case m.Type == "pong":
	case m.Type == "connection_terminate" && s.legacy:
		s.close(websocket.StatusNormalClosure, "")
	default:
		s.refuseInvalid(ctx, errInvalidMessage)
	}
}

// handleInit handles connection_init. Like HTTP, it accepts a client with a valid token or with none.
func (s *socket) handleInit(ctx context.Context, payload json.RawMessage) bool {
	var params map[string]any
	_ = json.Unmarshal(payload, &params)
	headers, _ := params["headers"].(map[string]any) // some clients put the token here
	s.authorization = cmp.Or(authorizationIn(params), authorizationIn(headers), s.authorization)

	caller, err := auth.From(s.h.config.Gate.Identify(ctx, s.authorization))
	if err != nil && s.authorization != "" {
		s.rejectInit(ctx, err)
		return false
	}
	s.budgetOwner = caller.ActorID
	s.keepAlive(ctx)
	if s.send(outgoing{Type: "connection_ack"}) == nil && s.legacy {
		_ = s.send(outgoing{Type: "ka"})
	}
	return true
}

func authorizationIn(params map[string]any) string {
	for name, value := range params {
		if given, ok := value.(string); ok && strings.EqualFold(name, "Authorization") {
			return given
		}
	}
	return ""
}

func (s *socket) rejectInit(ctx context.Context, err error) {
	s.sendConnectionError(ctx, err)
	if !fault.Is(err, fault.CodeUnauthenticated) {
		s.askToResume(websocket.StatusTryAgainLater)
		return
	}
	s.close(closeForbidden, string(fault.CodeUnauthenticated)+": "+err.Error())
}

func (s *socket) close(code websocket.StatusCode, reason string) {
	const room = 123 // with a longer reason, the library sends no close code either
	_ = s.conn.Close(code, text.Prefix(reason, room))
}

// askToResume closes the socket once its mutations have been answered. Clients resend whatever was not answered, so
// closing sooner could run a mutation twice.
func (s *socket) askToResume(code websocket.StatusCode) {
	defer time.AfterFunc(mutationDrainTimeout, func() { s.close(code, errResume.Error()) }).Stop()
	s.mutating.Lock()
	defer s.mutating.Unlock()
	s.close(code, errResume.Error())
}
