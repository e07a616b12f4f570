package apptest

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// Stream is a subscription over server-sent events.
type Stream struct {
	c       *Client
	results chan string
	// completed is written before results is closed.
	completed bool
	// Close ends the subscription.
	Close func()
}

// Subscribe returns once the subscription is in place.
func (c *Client) Subscribe(query string, vars ...Vars) *Stream {
	c.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	c.t.Cleanup(cancel)
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	response, err := c.open(ctx, http.MethodPost, c.url, header, bytes.NewReader(request(query, vars))) //nolint:bodyclose // the reading goroutine closes it
	require.NoError(c.t, err)
	require.Equal(c.t, http.StatusOK, response.StatusCode)

	s := &Stream{c: c, results: make(chan string), Close: cancel}
	go func() {
		defer close(s.results)
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
			s.completed = s.completed || lines.Text() == "event: complete"
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				select {
				case s.results <- data:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return s
}

// Next waits for the next result.
func (s *Stream) Next() *Reply {
	s.c.t.Helper()
	data, open := s.receive()
	require.True(s.c.t, open, "the subscription ended")
	return &Reply{t: s.c.t, Body: data}
}

// End requires that the stream ends with no further result, and reports whether the server said that it was complete.
func (s *Stream) End() (completed bool) {
	s.c.t.Helper()
	data, open := s.receive()
	require.False(s.c.t, open, "the subscription went on with %s", data)
	return s.completed
}

func (s *Stream) receive() (data string, open bool) {
	s.c.t.Helper()
	select {
	case data, open = <-s.results:
	case <-time.After(Patience):
		require.FailNow(s.c.t, "the subscription stayed silent")
	}
	return data, open
}
