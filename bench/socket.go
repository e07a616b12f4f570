package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

const subprotocol = "graphql-transport-ws"

// subscription is a WebSocket with one subscription. It shares the CPU with the server being measured, so it uses the
// library with the cheapest reads.
type subscription struct {
	conn    *websocket.Conn
	message bytes.Buffer
}

// subscribe returns once the server has read the subscription. With Errand, no event is missed from then on.
func (a *api) subscribe(ctx context.Context, token string, op operation, values ...any) (*subscription, error) {
	dialer := websocket.Dialer{Subprotocols: []string{subprotocol}, ReadBufferSize: 1024, WriteBufferSize: 1024}
	conn, _, err := dialer.DialContext(ctx, "ws://"+a.address+"/graphql", nil) //nolint:bodyclose // it needs no closing
	if err != nil {
		return nil, err
	}
	s := &subscription{conn: conn}
	defer context.AfterFunc(ctx, s.close)()
	for _, step := range []struct{ say, await string }{
		{fmt.Sprintf(`{"type":"connection_init","payload":{"Authorization":"Bearer %s"}}`, token), "connection_ack"},
		{fmt.Sprintf(`{"type":"subscribe","id":"1","payload":%s}`, op.body(values...)), ""},
		{`{"type":"ping"}`, "pong"},
	} {
		if err = conn.WriteMessage(websocket.TextMessage, []byte(step.say)); err == nil && step.await != "" {
			_, err = s.read(`"type":"` + step.await + `"`)
		}
		if err != nil {
			s.close()
			return nil, fmt.Errorf("subscribe: %w", err)
		}
	}
	return s, nil
}

// next returns the next event's message, which is valid until the next call. Only close interrupts the wait.
func (s *subscription) next() ([]byte, error) { return s.read(`"type":"next"`) }

func (s *subscription) read(mark string) ([]byte, error) {
	_, reader, err := s.conn.NextReader()
	if err != nil {
		return nil, err
	}
	s.message.Reset()
	if _, err := s.message.ReadFrom(reader); err != nil {
		return nil, err
	}
	message := s.message.Bytes()
	if !bytes.Contains(message, []byte(mark)) || bytes.Contains(message, []byte(`"errors":`)) {
		return nil, fmt.Errorf("the server sent %s", message)
	}
	return message, nil
}

// listen reports the value at a path in each event's data as an arrival, until the subscription is closed.
func (s *subscription) listen(path string) arrivals {
	heard := newArrivals()
	go func() {
		for {
			message, err := s.next()
			at := time.Now()
			heard <- arrival{gjson.GetBytes(message, "payload.data."+path).String(), at, err}
			if err != nil {
				return
			}
		}
	}()
	return heard
}

func (s *subscription) close() { _ = s.conn.Close() }
