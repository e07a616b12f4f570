package transport

import (
	"bytes"
	"context"
	"errors"
	"net"

	"github.com/coder/websocket"
)

// oneFrame is the size up to which a message is worth copying together.
const oneFrame = 16 << 10

func (s *socket) send(m outgoing) error { return s.write(encode(m)) }

func (s *socket) sendResult(operationID string, r *result) error {
	return s.write(r.between(`{"id":`+string(encode(operationID))+`,"type":"`+s.result+`","payload":`, "}")...)
}

// write sends one message, and closes the connection if the peer does not take it in time.
func (s *socket) write(parts ...[]byte) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.h.StallTimeout)
	defer cancel()
	defer func() {
		if err != nil {
			_ = s.conn.CloseNow()
		}
	}()
	if lengthOf(parts) <= oneFrame {
		return s.conn.Write(ctx, websocket.MessageText, bytes.Join(parts, nil))
	}
	message, err := s.conn.Writer(ctx, websocket.MessageText)
	if err != nil {
		return err
	}
	_, err = (*net.Buffers)(&parts).WriteTo(message)
	return errors.Join(err, message.Close())
}
