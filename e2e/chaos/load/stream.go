package load

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// The WebSocket protocols.
const (
	currentProtocol = "graphql-transport-ws"
	olderProtocol   = "graphql-ws"
)

// stream runs a subscription over one connection, until the connection or ctx ends. It delivers no events after ctx
// has ended.
type stream func(ctx context.Context, url string, r request, handle func(result))

func (l *Load) overSSE(ctx context.Context, url string, r request, handle func(result)) {
	res, err := l.post(ctx, url, r, "text/event-stream")
	if err != nil {
		return
	}
	defer res.Body.Close()
	var data []byte
	for lines := bufio.NewScanner(res.Body); lines.Scan() && ctx.Err() == nil; {
		if more, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(data, bytes.TrimSpace(more)...)
		}
		// Only a blank line completes an event.
		if len(lines.Bytes()) == 0 && len(data) > 0 {
			handle(decode(data))
			data = nil
		}
	}
}

func (l *Load) overSocket(protocol string) stream {
	begin := map[string]string{currentProtocol: "subscribe", olderProtocol: "start"}[protocol]
	return func(ctx context.Context, url string, r request, handle func(result)) {
		//nolint:bodyclose // Dial closes it
		socket, _, err := websocket.Dial(ctx, "ws"+strings.TrimPrefix(url, "http")+"/graphql", &websocket.DialOptions{
			Subprotocols: []string{protocol}, HTTPClient: l.http,
		})
		if err != nil {
			return
		}
		defer func() { _ = socket.CloseNow() }()
		err = wsjson.Write(ctx, socket, object{"type": "connection_init", "payload": object{"Authorization": "Bearer " + r.token}})
		for err == nil {
			var message struct {
				Type    string
				Payload json.RawMessage
			}
			if wsjson.Read(ctx, socket, &message) != nil || ctx.Err() != nil {
				return
			}
			switch message.Type {
			case "connection_ack":
				err = wsjson.Write(ctx, socket, object{"type": begin, "id": "1", "payload": object{"query": r.query, "variables": r.variables}})
			case "ping":
				err = wsjson.Write(ctx, socket, object{"type": "pong"})
			case "next", "data":
				handle(decode(message.Payload))
			case "error":
				// The current protocol sends a list of errors, and the older sends one.
				handle(decode([]byte(`{"errors": [` + strings.Trim(string(message.Payload), "[]") + `]}`)))
				return
			case "complete", "connection_error":
				return
			}
		}
	}
}

// decode turns a payload that is not a GraphQL result into an error with no code.
func decode(data []byte) (answer result) {
	if err := json.Unmarshal(data, &answer); err != nil {
		answer.Errors = []*refusal{{Message: string(data)}}
	}
	return answer
}
