package openclaw

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/local/agent"
)

const (
	// maxFrame is larger than the most that a gateway buffers for a client.
	maxFrame = 128 << 20
	// callTimeout limits the wait for a reply, which also detects a connection that died without closing.
	callTimeout = time.Minute
)

var errNoAnswer = errors.New("it does not answer")

type object = map[string]any

// frame is a reply or an event.
type frame struct {
	Type    string          `json:"type"`
	ID      string          `json:"id"`
	Event   string          `json:"event"`
	Payload json.RawMessage `json:"payload"`
	Error   *gatewayError   `json:"error"`
}

// conn is one connection to a gateway.
type conn struct {
	ws *websocket.Conn
	// onEvent is called by the reader, and must not block.
	onEvent func(frame)
	// lost is closed once err is set and the reader has ended.
	lost chan struct{}
	err  error

	mu      sync.Mutex // guards waiting
	waiting map[string]chan frame
}

func newConn(ws *websocket.Conn, onEvent func(frame)) *conn {
	ws.SetReadLimit(maxFrame)
	c := &conn{ws: ws, onEvent: onEvent, lost: make(chan struct{}), waiting: map[string]chan frame{}}
	go c.read()
	return c
}

func (c *conn) read() {
	defer close(c.lost)
	for {
		var data []byte
		if _, data, c.err = c.ws.Read(context.Background()); c.err != nil {
			return
		}
		var f frame
		if json.Unmarshal(data, &f) != nil {
			continue
		}
		if f.Type == "event" {
			c.onEvent(f)
			continue
		}
		c.mu.Lock()
		select {
		case c.waiting[f.ID] <- f:
		default:
		}
		c.mu.Unlock()
	}
}

func (c *conn) close() {
	_ = c.ws.CloseNow()
	<-c.lost
}

func (c *conn) isLost() bool {
	select {
	case <-c.lost:
		return true
	default:
		return false
	}
}

// request is a call that is still waiting for replies.
type request struct {
	conn    *conn
	id      string
	replies chan frame // A run has two replies: its acceptance and its result.
}

// send sends a request. The caller must call forget on it. After an error, the gateway may or may not have received it.
func (c *conn) send(ctx context.Context, method string, params object) (*request, error) {
	r := &request{conn: c, id: rand.Text(), replies: make(chan frame, 2)}
	c.mu.Lock()
	c.waiting[r.id] = r.replies
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := c.ws.Write(ctx, websocket.MessageText, agent.Encode(object{"type": "req", "id": r.id, "method": method, "params": params})); err != nil {
		c.close()
		return nil, err
	}
	return r, nil
}

func (r *request) forget() {
	r.conn.mu.Lock()
	defer r.conn.mu.Unlock()
	delete(r.conn.waiting, r.id)
}

// await returns the next reply.
func (r *request) await(ctx context.Context) (frame, error) {
	select {
	case f := <-r.replies:
		return f, nil
	case <-r.conn.lost:
		if len(r.replies) > 0 { // The gateway sends an error just before it disconnects.
			return <-r.replies, nil
		}
		return frame{}, r.conn.err
	case <-ctx.Done():
		return frame{}, ctx.Err()
	case <-time.After(callTimeout):
		r.conn.close()
		return frame{}, errNoAnswer
	}
}

// call decodes the reply into result, unless that is nil.
func (c *conn) call(ctx context.Context, method string, params object, result any) error {
	r, err := c.send(ctx, method, params)
	if err != nil {
		return err
	}
	defer r.forget()
	f, err := r.await(ctx)
	switch {
	case err != nil:
		return err
	case f.Error != nil:
		f.Error.method = method
		return f.Error
	case result == nil:
		return nil
	}
	if err := json.Unmarshal(f.Payload, result); err != nil {
		return &agent.Error{Message: fmt.Sprintf("cannot read OpenClaw's reply to %s: %v; %s", method, err, versionAdvice)}
	}
	return nil
}
