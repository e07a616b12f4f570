package transport

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// oneFrame is the size up to which a message is worth copying together.
const oneFrame = 16 << 10

// frames are what messages are copied into. One that was just used is still in the processor's cache.
var frames = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *socket) send(m outgoing) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.write(encode(m))
}

// sendResult drops the result of an operation that the client has stopped, since its id may be another's by now.
func (s *socket) sendResult(op *running, r *result) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if op.stopped.Load() {
		return nil
	}
	if r.encoded != nil {
		return s.write(op.opening, r.encoded, []byte("}"))
	}
	return s.write(r.between(string(op.opening), "}")...)
}

// write sends one message. It gives the peer StallTimeout for each piece, and then closes the connection.
func (s *socket) write(parts ...[]byte) (err error) {
	ctx := context.Background() // one that can end would cost a good part of what the write does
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
	if err := inPieces(message, parts, s.stalled.begin); err != nil {
		return err
	}
	return message.Close()
}

// keepAlive keeps proxies from closing a quiet socket, and finds a peer that has gone. It has no goroutine between pings.
func (s *socket) keepAlive(ctx context.Context) {
	time.AfterFunc(keepAliveEvery, func() {
		if ctx.Err() != nil {
			return
		}
		if s.legacy {
			_ = s.send(outgoing{Type: "ka"})
		}
		patience, cancel := context.WithTimeout(ctx, pongTimeout)
		defer cancel()
		if err := s.conn.Ping(patience); err != nil && patience.Err() != nil {
			_ = s.conn.CloseNow()
		}
		s.keepAlive(ctx)
	})
}
