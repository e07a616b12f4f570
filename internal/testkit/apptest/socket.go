package apptest

import (
	"context"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// The WebSocket subprotocols.
const (
	Modern = "graphql-transport-ws"
	Legacy = "graphql-ws"
)

// Socket is a WebSocket on which a test speaks the protocol itself.
type Socket struct {
	Conn *websocket.Conn

	c *Client
}

// Dial opens a socket, and sends nothing.
func (c *Client) Dial(protocol string) *Socket {
	c.t.Helper()
	conn, _, err := websocket.Dial(c.t.Context(), c.url, &websocket.DialOptions{Subprotocols: []string{protocol}}) //nolint:bodyclose // the response has no body
	require.NoError(c.t, err)
	conn.SetReadLimit(-1)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	return &Socket{Conn: conn, c: c}
}

// Connect opens a socket, and has the server accept the client's token.
func (c *Client) Connect(protocol string) *Socket {
	c.t.Helper()
	s := c.Dial(protocol)
	s.Send(Vars{"type": "connection_init", "payload": Vars{"Authorization": "Bearer " + c.Token}})
	s.Expect("connection_ack", "")
	return s
}

// Send sends a message as JSON.
func (s *Socket) Send(message any) {
	s.c.t.Helper()
	require.NoError(s.c.t, s.Conn.Write(s.c.t.Context(), websocket.MessageText, mustJSON(message)))
}

// Start starts an operation.
func (s *Socket) Start(id, query string, vars ...Vars) {
	s.c.t.Helper()
	s.Send(Vars{"id": id, "type": s.messageType("subscribe", "start"), "payload": gjson.ParseBytes(request(query, vars)).Value()})
}

// Stop stops an operation.
func (s *Socket) Stop(id string) {
	s.c.t.Helper()
	s.Send(Vars{"id": id, "type": s.messageType("complete", "stop")})
}

// Sync returns once the server has processed everything sent so far, and requires that it sent no message meanwhile.
func (s *Socket) Sync() {
	s.c.t.Helper()
	s.Send(Vars{"type": "ping"})
	s.Expect("pong", "")
}

// Expect requires that the next message has this type and id, and returns its payload.
func (s *Socket) Expect(messageType, id string) gjson.Result {
	s.c.t.Helper()
	m, err := s.read()
	require.NoError(s.c.t, err)
	require.Equal(s.c.t, []string{messageType, id}, []string{m.Get("type").String(), m.Get("id").String()}, "%.2000s", m.Raw)
	return m.Get("payload")
}

// Result requires that the next message is a result of the operation.
func (s *Socket) Result(id string) *Reply {
	s.c.t.Helper()
	return &Reply{t: s.c.t, Body: s.Expect(s.messageType("next", "data"), id).Raw}
}

// Failure requires that the next message ends the operation with an error, in its protocol's shape, and returns the code.
func (s *Socket) Failure(id string) string {
	s.c.t.Helper()
	return s.Expect("error", id).Get(s.messageType("0.extensions.code", "extensions.code")).String()
}

// Closed requires that the server closes the socket with no further message, and returns the close code.
func (s *Socket) Closed() int {
	s.c.t.Helper()
	m, err := s.read()
	require.Error(s.c.t, err, "the socket went on with %.2000s", m.Raw)
	return int(websocket.CloseStatus(err))
}

func (s *Socket) read() (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for {
		_, data, err := s.Conn.Read(ctx)
		if m := gjson.ParseBytes(data); m.Get("type").String() != "ka" {
			return m, err
		}
	}
}

func (s *Socket) messageType(modern, legacy string) string {
	if s.Conn.Subprotocol() == Legacy {
		return legacy
	}
	return modern
}
