package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/ration"
	"github.com/errand/errand/internal/text"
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
	stalled *time.Timer // guarded by writing

	mu      sync.Mutex // guards running
	running map[string]*running
}

func (h *Handler) serveSocket(w http.ResponseWriter, r *http.Request) {
	h.sockets.Add(1)
	defer h.sockets.Done()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols: []string{"graphql-transport-ws", "graphql-ws"},
		// Any origin may connect. Only the pages that usesCookie accepts have their cookie read, so any other has only the token that it sends.
		InsecureSkipVerify: true,
	})
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(-1) // readAll has the limit
	s := &socket{h: h, conn: conn, authorization: h.authorization(r), running: map[string]*running{}}

	ctx, cancel := context.WithCancel(r.Context())
	defer s.workers.Wait()
	defer cancel()
	defer conn.CloseNow() //nolint:errcheck // it is usually closed already
	defer context.AfterFunc(h.closing, func() { s.askToResume(websocket.StatusServiceRestart) })()

	var spoken bool
	if s.protocol, spoken = protocols[conn.Subprotocol()]; !spoken {
		s.close(closeBadProtocol, "ask for the subprotocol graphql-transport-ws or graphql-ws")
		return
	}
	s.serve(ctx)
}

func (s *socket) serve(ctx context.Context) {
	unintroduced := time.AfterFunc(s.h.StallTimeout, func() { s.close(closeInitTimeout, "Connection initialisation timeout") })
	defer unintroduced.Stop()
	for {
		_, source, err := s.conn.Reader(ctx)
		if err != nil {
			return
		}
		var goOn bool
		apart(func() { goOn = s.receive(ctx, source, unintroduced) })
		if !goOn {
			return
		}
	}
}

// apart calls f on a stack of its own. A goroutine keeps the stack that its deepest call needed, and a socket's mostly waits.
func apart(f func()) {
	ended := make(chan any)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				ended <- fmt.Sprintf("%v\n%s", cause, debug.Stack())
			}
			close(ended)
		}()
		f()
	}()
	if cause := <-ended; cause != nil {
		panic(cause)
	}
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
	} else if errors.Is(err, ration.ErrBusy) {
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
