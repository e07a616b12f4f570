package transport

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// oneFrame is the size up to which a message's pieces are copied into a single frame.
const oneFrame = 16 << 10

// frames pools the buffers that messages are copied into. A recently used buffer is still in the CPU's cache.
var frames = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *socket) send(m outgoing) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.write(encode(m))
}

// sendResult sends a result, unless the client has stopped the operation, whose id may have been reused since.
func (s *socket) sendResult(op *running, r *result) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if op.stopped.Load() {
		return nil
	}
	if r.encoded != nil {
		return s.write(op.resultPrefix, r.encoded, []byte("}"))
	}
	return s.write(r.framed(string(op.resultPrefix), "}")...)
}

// write sends one message. It closes the connection if the peer takes longer than StallTimeout to read a chunk.
func (s *socket) write(parts ...[]byte) (err error) {
	ctx := context.Background() // a cancellable context would add much to the cost of a write
	s.stalled.begin()
	defer s.stalled.end()
	defer func() {
		if err != nil {
			_ = s.conn.CloseNow()
		}
	}()
	if lengthOf(parts) <= oneFrame {
		frame := frames.Get().(*bytes.Buffer) //nolint:forcetypeassert // the pool holds nothing else
		defer frames.Put(frame)
		frame.Reset()
		for _, part := range parts {
			frame.Write(part)
		}
		return s.conn.Write(ctx, websocket.MessageText, frame.Bytes())
	}
	message, err := s.conn.Writer(ctx, websocket.MessageText)
	if err != nil {
		return err
	}
	if err := writeChunks(message, parts, s.stalled.begin); err != nil {
		return err
	}
	return message.Close()
}

// keepAlive sends pings, which keep proxies from closing an idle socket and detect a dead peer. It has no goroutine
// between pings.
func (s *socket) keepAlive(ctx context.Context) {
	time.AfterFunc(keepAliveEvery, func() {
		if ctx.Err() != nil {
			return
		}
		if s.legacy {
			_ = s.send(outgoing{Type: "ka"})
		}
		waitCtx, cancel := context.WithTimeout(ctx, pongTimeout)
		defer cancel()
		if err := s.conn.Ping(waitCtx); err != nil && waitCtx.Err() != nil {
			_ = s.conn.CloseNow()
		}
		s.keepAlive(ctx)
	})
}
