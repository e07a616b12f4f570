package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

const subprotocol = "graphql-transport-ws"

// subscription is a WebSocket with one subscription.
type subscription struct {
	conn    *websocket.Conn
	message bytes.Buffer
}

// subscribe returns once the server has read the subscription. Errand's misses nothing from then on.
func (a *api) subscribe(ctx context.Context, token string, op operation, values ...any) (*subscription, error) {
	options := &websocket.DialOptions{Subprotocols: []string{subprotocol}, HTTPClient: &http.Client{Transport: a.http}}
	conn, _, err := websocket.Dial(ctx, "ws://"+a.address+"/graphql", options) //nolint:bodyclose // Dial sees to it
	if err != nil {
		return nil, err
	}
	s := &subscription{conn: conn}
	for _, step := range []struct{ say, await string }{
		{fmt.Sprintf(`{"type":"connection_init","payload":{"Authorization":"Bearer %s"}}`, token), "connection_ack"},
		{fmt.Sprintf(`{"type":"subscribe","id":"1","payload":%s}`, op.body(values...)), ""},
		{`{"type":"ping"}`, "pong"},
	} {
		if err = conn.Write(ctx, websocket.MessageText, []byte(step.say)); err == nil && step.await != "" {
			_, err = s.read(ctx, `"type":"`+step.await+`"`)
		}
		if err != nil {
			s.close()
			return nil, fmt.Errorf("subscribe: %w", err)
		}
	}
	return s, nil
}

// next returns the next event's message, which is good until the next call. Only close ends the wait.
func (s *subscription) next() ([]byte, error) { return s.read(context.Background(), `"type":"next"`) }

func (s *subscription) read(ctx context.Context, mark string) ([]byte, error) {
	_, reader, err := s.conn.Reader(ctx)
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

// listen hears the value at a path in each event's data, until the subscription is closed.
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

func (s *subscription) close() { _ = s.conn.CloseNow() }
