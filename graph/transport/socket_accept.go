package transport

import (
	"bufio"
	"context"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/server/infra/request"
)

// A socket keeps its buffers for as long as it is open. A larger message goes past them.
const (
	socketReadBuffer  = 256
	socketWriteBuffer = 1024
)

// serveSocket returns once the socket is open, so that it keeps none of the request's memory.
func (h *Handler) serveSocket(w http.ResponseWriter, r *http.Request) {
	h.sockets.Add(1) // while the server still waits for the request
	defer h.sockets.Done()
	conn, err := websocket.Accept(smallBuffers{w}, r, &websocket.AcceptOptions{
		Subprotocols: []string{"graphql-transport-ws", "graphql-ws"},
		// Any origin may connect. Only the pages that usesCookie accepts have their cookie read, so any other has only the token that it sends.
		InsecureSkipVerify: true,
	})
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(-1) // readAll has the limit
	s := &socket{h: h, conn: conn, authorization: h.authorization(r), running: map[string]*running{}}
	s.stalled.after, s.stalled.bark = h.StallTimeout, func() { _ = conn.CloseNow() }

	ctx := context.WithoutCancel(r.Context())
	end := request.Prolong(ctx)
	h.sockets.Go(func() {
		defer end()
		s.serve(ctx)
	})
}

// smallBuffers replaces the 8 KiB with which net/http hands over a connection.
type smallBuffers struct{ http.ResponseWriter }

func (w smallBuffers) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil && buffers.Reader.Buffered() == 0 && buffers.Flush() == nil {
		buffers = bufio.NewReadWriter(bufio.NewReaderSize(conn, socketReadBuffer), bufio.NewWriterSize(conn, socketWriteBuffer))
	}
	return conn, buffers, err
}
