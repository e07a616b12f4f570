package openclaw

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/local/agent"
)

// dialTimeout limits the wait for the gateway's first message, which takes many seconds while it is starting.
const dialTimeout = 30 * time.Second

var errNoChallenge = errors.New("what answers there does not greet as a gateway does")

// session is one of the gateway's conversations. If its connection is lost, the next call reconnects. It is not safe
// for concurrent use.
type session struct {
	*Driver
	key  string // empty for none
	conn *conn
	// changed is signalled when a turn has added to the transcript.
	changed chan struct{}
}

func (d *Driver) session(key string) *session {
	return &session{Driver: d, key: key, changed: make(chan struct{}, 1)}
}

func (s *session) close() {
	if s.conn != nil {
		s.conn.close()
	}
}

func (s *session) call(ctx context.Context, method string, params object, result any) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	return s.conn.call(ctx, method, params, result)
}

func (s *session) connect(ctx context.Context) error {
	if s.conn != nil && !s.conn.isLost() {
		return nil
	}
	s.close()
	me, err := s.loadDevice()
	if err != nil {
		return err
	}
	if err := s.dial(ctx, me); err != nil {
		s.close()
		return s.connectError(err)
	}
	return nil
}

func (s *session) dial(ctx context.Context, me device) error {
	greeting, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ws, _, err := websocket.Dial(greeting, s.cfg.URL, nil)
	if err != nil {
		if cause, ok := errors.AsType[*url.Error](err); ok {
			return cause.Err // The URL may hold a secret.
		}
		return err
	}
	challenges := make(chan challenge, 1)
	s.conn = newConn(ws, func(f frame) {
		var c challenge
		switch {
		case f.Event == "session.message" && isMidTurn(f.Payload):
			trySend(s.changed, struct{}{})
		case f.Event == "connect.challenge" && json.Unmarshal(f.Payload, &c) == nil:
			trySend(challenges, c)
		}
	})
	select {
	case c := <-challenges:
		if err := s.conn.call(ctx, "connect", me.answer(c, s.cfg.Token), nil); err != nil || s.key == "" {
			return err
		}
		return s.conn.call(ctx, "sessions.messages.subscribe", object{"key": s.key}, nil)
	case <-s.conn.lost:
	case <-greeting.Done():
	}
	return errNoChallenge
}

// isMidTurn reports whether an event needs a read of the transcript. A turn's prompt needs no report, and its final
// message is followed by the end of the turn, so neither does.
func isMidTurn(event json.RawMessage) bool {
	var e struct {
		Message struct{ Role, StopReason string }
	}
	_ = json.Unmarshal(event, &e) // An unnecessary read is safe.
	return e.Message.Role != "user" && e.Message.StopReason != "stop"
}

func trySend[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

func (s *session) findAgent(ctx context.Context) error {
	var list struct{ Agents []struct{ ID string } }
	if err := s.call(ctx, "agents.list", object{}, &list); err != nil {
		return err
	}
	var ids []string
	for _, a := range list.Agents {
		ids = append(ids, a.ID)
	}
	if slices.Contains(ids, s.cfg.Agent) {
		return nil
	}
	return &agent.Error{Code: codeUnknownAgent, Message: fmt.Sprintf(
		"OpenClaw's gateway at %s has no agent %q; set --openclaw-agent to one of: %s", s.address, s.cfg.Agent, strings.Join(ids, ", "))}
}

// create creates the session with dir as its working directory, which the gateway allows only inside the agent's
// workspace. For any other directory, the first prompt creates the session, and the agent learns the path only from its
// briefing.
func (s *session) create(ctx context.Context, dir string) error {
	err := s.call(ctx, "sessions.create", object{"key": s.key, "agentId": s.cfg.Agent, "cwd": dir}, nil)
	if r, ok := errors.AsType[*gatewayError](err); ok && !r.isTransient() {
		return nil
	}
	return err
}
