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
	ready  bool
	holder id.ID

	// mutating is held for reading by each mutation until it is answered.
	mutating sync.RWMutex
	// writing is held for each message, so that none spends its time on waiting for another.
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

	var spoken bool
	if s.protocol, spoken = protocols[s.conn.Subprotocol()]; !spoken {
		s.close(closeBadProtocol, "ask for the subprotocol graphql-transport-ws or graphql-ws")
		return
	}
	unintroduced := time.AfterFunc(s.h.StallTimeout, func() { s.close(closeInitTimeout, "Connection initialisation timeout") })
	defer unintroduced.Stop()
	for {
		_, source, err := s.conn.Reader(context.WithoutCancel(ctx)) // closing the connection ends it
		if err != nil || !s.apart(ctx, func() bool { return s.receive(ctx, source, unintroduced) }) {
			return
		}
	}
}

// apart calls f on a stack of its own, and takes a panic for false. A goroutine keeps
// the stack that its deepest call needed, and a socket's mostly waits.
func (s *socket) apart(ctx context.Context, f func() bool) bool {
	ended := make(chan bool)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				_ = s.h.refusal(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack())) // which logs it
			}
			close(ended)
		}()
		ended <- f()
	}()
	return <-ended
}

// receive acts on one message, and reports whether it could be read.
func (s *socket) receive(ctx context.Context, source io.Reader, unintroduced *time.Timer) bool {
	// An operation keeps its message's ration until it ends.
	rationed, release := s.h.config.Memory.ForCall(ctx, s.holder)
	var m incoming
	data, err := readAll(rationed, source)
	if err != nil {
		release()
		s.refuseMessage(err)
		return false
	}
	switch err := json.Unmarshal(data, &m); {
	case err != nil || !s.legacy && !m.hasObjectOrNothing():
		s.refuseInvalid(ctx, errInvalidMessage)
	case m.Type == "connection_init" && s.ready:
		s.explain(ctx, fault.Invalid("type", "connection_init was sent before; send it once"))
		s.close(closeRepeatedInit, "Too many initialisation requests")
	case m.Type == "connection_init":
		unintroduced.Stop()
		s.ready = s.introduce(ctx, m.Payload)
	case m.Type == s.start && !s.ready:
		s.close(closeUnauthorized, "Unauthorized")
	case m.Type == s.start && m.ID != "":
		if s.startOperation(rationed, m.ID, m.Payload, release) {
			return true
		}
	default:
		s.handle(ctx, m)
	}
	release()
	return true
}

// refuseMessage closes the socket, since a message that was not read has no id to answer under.
func (s *socket) refuseMessage(err error) {
	if fault.Is(err, fault.CodeLimitExceeded) {
		s.close(websocket.StatusMessageTooBig, string(fault.CodeLimitExceeded)+": the message is too large; send less at once")
	} else if errors.Is(err, memlimit.ErrBusy) {
		s.askToResume(websocket.StatusTryAgainLater)
	}
}

// refuseInvalid answers a message that its protocol does not have. The older one goes on after it.
func (s *socket) refuseInvalid(ctx context.Context, err error) {
	s.explain(ctx, err)
	if !s.legacy {
		s.close(closeBadRequest, err.Error())
	}
}

// explain sends an error that belongs to no operation. Only the older protocol has a message for that.
func (s *socket) explain(ctx context.Context, err error) {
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

// introduce accepts a client with a token that works, or with none, as HTTP does.
func (s *socket) introduce(ctx context.Context, payload json.RawMessage) bool {
	var params map[string]any
	_ = json.Unmarshal(payload, &params)
	headers, _ := params["headers"].(map[string]any) // where some clients put it
	s.authorization = cmp.Or(authorizationIn(params), authorizationIn(headers), s.authorization)

	caller, err := auth.From(s.h.config.Gate.Identify(ctx, s.authorization))
	if err != nil && s.authorization != "" {
		s.turnAway(ctx, err)
		return false
	}
	s.holder = caller.ActorID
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

func (s *socket) turnAway(ctx context.Context, err error) {
	s.explain(ctx, err)
	if !fault.Is(err, fault.CodeUnauthenticated) {
		s.askToResume(websocket.StatusTryAgainLater)
		return
	}
	s.close(closeForbidden, string(fault.CodeUnauthenticated)+": "+err.Error())
}

func (s *socket) close(code websocket.StatusCode, reason string) {
	const room = 123 // with a longer reason, the library sends no code either
	_ = s.conn.Close(code, text.Prefix(reason, room))
}

// askToResume closes the socket once its mutations are answered. Clients send again whatever was not, and it could run twice.
func (s *socket) askToResume(code websocket.StatusCode) {
	defer time.AfterFunc(answerTimeout, func() { s.close(code, errResume.Error()) }).Stop()
	s.mutating.Lock()
	defer s.mutating.Unlock()
	s.close(code, errResume.Error())
}
