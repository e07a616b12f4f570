// Package raw measures the upper bound for a fan-out on coder/websocket: it encodes each event once, and a goroutine
// for each subscriber writes those bytes. It runs no GraphQL, checks no token, stores nothing and sets no write
// deadline.
package raw

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

// Handler serves subscribers, who stay until the process ends. Each event has this cursor and this time.
func Handler(cursor, at string) http.Handler {
	h, mux := &hub{cursor: cursor, at: at}, http.NewServeMux()
	mux.HandleFunc("GET /", h.subscribe)
	mux.HandleFunc("POST /", h.publish)
	return mux
}

type hub struct {
	cursor, at string

	mu       sync.Mutex // guards channels
	channels []chan []byte
}

func (h *hub) subscribe(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"graphql-transport-ws"}})
	if err != nil {
		return // Accept has answered
	}
	defer conn.CloseNow() //nolint:errcheck // the client finds out
	ctx, messages := context.Background(), make(chan []byte, 1)
	h.mu.Lock()
	h.channels = append(h.channels, messages)
	h.mu.Unlock()

	// The client sends connection_init, subscribe and ping.
	for _, answer := range []string{`{"type":"connection_ack"}`, "", `{"type":"pong"}`} {
		if _, _, err = conn.Read(ctx); err == nil && answer != "" {
			err = conn.Write(ctx, websocket.MessageText, []byte(answer))
		}
		if err != nil {
			return
		}
	}
	conn.CloseRead(ctx)
	for message := range messages {
		if conn.Write(ctx, websocket.MessageText, message) != nil {
			return
		}
	}
}

func (h *hub) publish(w http.ResponseWriter, r *http.Request) {
	var request struct{ Variables struct{ ID, Title string } }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	message := fmt.Appendf(nil, `{"id":"1","type":"next","payload":{"data":{"taskEvents":{"__typename":"TaskUpdated",`+
		`"cursor":%q,"at":%q,"taskId":%q,"task":{"title":%q,"status":"UPCOMING"}}}}}`, h.cursor, h.at, request.Variables.ID, request.Variables.Title)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, messages := range h.channels {
		messages <- message
	}
}
