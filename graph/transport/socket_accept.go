package transport

import (
	"bufio"
	"context"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/server/infra/request"
)

// A socket keeps its buffers for as long as it is open. Larger messages bypass them.
const (
	socketReadBuffer  = 256
	socketWriteBuffer = 1024
)

// serveSocket returns as soon as the socket is open, so that the HTTP request's memory is freed.
func (h *Handler) serveSocket(w http.ResponseWriter, r *http.Request) {
	h.sockets.Add(1) // must happen while the HTTP server still tracks the request
	defer h.sockets.Done()
	conn, err := websocket.Accept(smallBuffers{w}, r, &websocket.AcceptOptions{
		Subprotocols: []string{"graphql-transport-ws", "graphql-ws"},
		// Any origin may connect. The cookie is read only for pages that usesCookie accepts, so other pages have only
		// the token that they send.
		InsecureSkipVerify: true,
	})
	if err != nil {
		return // Accept has written the response
	}
	conn.SetReadLimit(-1) // readAll applies the limit
	s := &socket{h: h, conn: conn, authorization: h.authorization(r), running: map[string]*running{}}
	s.stalled.after, s.stalled.onTimeout = h.StallTimeout, func() { _ = conn.CloseNow() }

	ctx := context.WithoutCancel(r.Context())
	end := request.Prolong(ctx)
	h.sockets.Go(func() {
		defer end()
		s.serve(ctx)
	})
}

// smallBuffers replaces the 8 KiB of buffers that net/http hands over with a hijacked connection.
type smallBuffers struct{ http.ResponseWriter }

func (w smallBuffers) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil && buffers.Reader.Buffered() == 0 && buffers.Flush() == nil {
		buffers = bufio.NewReadWriter(bufio.NewReaderSize(conn, socketReadBuffer), bufio.NewWriterSize(conn, socketWriteBuffer))
	}
	return conn, buffers, err
}
