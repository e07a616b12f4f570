package transport

import (
	"encoding/json"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/base/fault"
)

// The close codes of graphql-transport-ws. The legacy protocol defines none, so it gets the same codes.
const (
	closeBadRequest   websocket.StatusCode = 4400
	closeUnauthorized websocket.StatusCode = 4401
	closeForbidden    websocket.StatusCode = 4403
	closeBadProtocol  websocket.StatusCode = 4406
	closeInitTimeout  websocket.StatusCode = 4408
	closeDuplicateID  websocket.StatusCode = 4409
	closeRepeatedInit websocket.StatusCode = 4429
)

var errInvalidMessage = fault.Invalid("message", `is not of this subprotocol; send {"type": "…", "id": "…", "payload": {…}} with one of its types`)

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

func (m incoming) hasObjectOrNothing() bool {
	return len(m.Payload) == 0 || m.Payload[0] == '{' || string(m.Payload) == "null"
}

type outgoing struct {
	ID      string `json:"id,omitempty"`
	Type    string `json:"type"`
	Payload any    `json:"payload,omitempty"`
}
