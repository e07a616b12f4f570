package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/fault"
)

// The close codes of graphql-transport-ws. The older protocol has none, and gets the same.
const (
	closeBadRequest   websocket.StatusCode = 4400
	closeUnauthorized websocket.StatusCode = 4401
	closeForbidden    websocket.StatusCode = 4403
	closeBadProtocol  websocket.StatusCode = 4406
	closeInitTimeout  websocket.StatusCode = 4408
	closeDuplicateID  websocket.StatusCode = 4409
	closeRepeatedInit websocket.StatusCode = 4429
)

// protocol holds the names that the two GraphQL WebSocket protocols give to the same messages.
type protocol struct {
	start, stop, result string
	legacy              bool
}

var protocols = map[string]protocol{
	"graphql-transport-ws": {start: "subscribe", stop: "complete", result: "next"},
	"graphql-ws":           {start: "start", stop: "stop", result: "data", legacy: true},
}

type incoming struct {
	ID      string          `json:"id"`
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
}

type outgoing struct {
	ID      string `json:"id,omitempty"`
	Type    string `json:"type"`
	Payload any    `json:"payload,omitempty"`
}

// socket is one WebSocket connection.
type socket struct {
	protocol
	h             *Handler
	conn          *websocket.Conn
	authorization string
	workers       sync.WaitGroup

	mu      sync.Mutex // guards running
	running map[string]*running
}

func (h *Handler) serveSocket(w http.ResponseWriter, r *http.Request) {
	h.sockets.Add(1)
	defer h.sockets.Done()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols: []string{"graphql-transport-ws", "graphql-ws"},
		// Any origin may connect. Only this server's own pages have their cookie read, so any other has only the token that it sends.
		InsecureSkipVerify: true,
	})
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(maxRequest)
	s := &socket{h: h, conn: conn, authorization: h.authorization(r), running: map[string]*running{}}

	ctx, cancel := context.WithCancel(r.Context())
	defer s.workers.Wait()
	defer cancel()
	defer conn.CloseNow() //nolint:errcheck // it is usually closed already
	defer context.AfterFunc(h.closing, func() { s.close(websocket.StatusServiceRestart, errResume.Error()) })()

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
	for ready := false; ; {
		_, data, err := s.conn.Read(ctx)
		if err != nil {
			return
		}
		var m incoming
		switch err := json.Unmarshal(data, &m); {
		case err != nil:
			s.close(closeBadRequest, "Invalid message")
		case m.Type == "connection_init" && ready:
			s.close(closeRepeatedInit, "Too many initialisation requests")
		case m.Type == "connection_init":
			unintroduced.Stop()
			ready = s.introduce(ctx, m.Payload)
		case m.Type == s.start && !ready:
			s.close(closeUnauthorized, "Unauthorized")
		default:
			s.handle(ctx, m)
		}
	}
}

func (s *socket) handle(ctx context.Context, m incoming) {
	switch {
	case m.Type == s.start && m.ID != "":
		s.startOperation(ctx, m)
	case m.Type == s.stop:
		s.stopOperation(m.ID)
	case m.Type == "ping":
		_ = s.send(outgoing{Type: "pong"})
	case m.Type == "pong":
	case m.Type == "connection_terminate" && s.legacy:
		s.close(websocket.StatusNormalClosure, "")
	default:
		s.close(closeBadRequest, "Invalid message")
	}
}

// introduce accepts a client with a token that works, or with none, as HTTP does.
func (s *socket) introduce(ctx context.Context, payload json.RawMessage) bool {
	var params map[string]any
	_ = json.Unmarshal(payload, &params)
	headers, _ := params["headers"].(map[string]any) // where some clients put it
	s.authorization = cmp.Or(authorizationIn(params), authorizationIn(headers), s.authorization)

	if _, err := auth.From(s.h.config.Gate.Identify(ctx, s.authorization)); err != nil && s.authorization != "" {
		s.turnAway(ctx, err)
		return false
	}
	s.workers.Go(func() { s.keepAlive(ctx) })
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
	if !fault.Is(err, fault.CodeUnauthenticated) {
		s.close(websocket.StatusTryAgainLater, errResume.Error())
		return
	}
	if s.legacy {
		_ = s.send(outgoing{Type: "connection_error", Payload: s.h.refusal(ctx, err)[0]})
	}
	s.close(closeForbidden, string(fault.CodeUnauthenticated)+": "+err.Error())
}

// keepAlive keeps proxies from closing a quiet socket, and finds a peer that has gone.
func (s *socket) keepAlive(ctx context.Context) {
	ticker := time.NewTicker(keepAliveEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if s.legacy {
			_ = s.send(outgoing{Type: "ka"})
		}
		patience, cancel := context.WithTimeout(ctx, readTimeout)
		if err := s.conn.Ping(patience); errors.Is(err, context.DeadlineExceeded) {
			_ = s.conn.CloseNow()
		}
		cancel()
	}
}

// send closes the connection if the peer does not take the message in time.
func (s *socket) send(m outgoing) error {
	encoded, err := encode(m)
	if err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), s.h.StallTimeout)
		defer cancel()
		err = s.conn.Write(ctx, websocket.MessageText, encoded)
	}
	if err != nil {
		_ = s.conn.CloseNow()
	}
	return err
}

func (s *socket) close(code websocket.StatusCode, reason string) {
	_ = s.conn.Close(code, reason)
}
