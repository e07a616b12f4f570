package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"
)

const (
	// silenceLimit is three of the server's keep-alive intervals.
	silenceLimit = 45 * time.Second
	// maxEventSize is several times the size of a 1 MiB message in which every character is escaped.
	maxEventSize = 64 << 20
)

// stream runs a subscription over one connection, as server-sent events, and hands each result to handle.
// It returns nil once handle returns false. A stream that ends for no stated reason gives [Unavailable].
func (c *Client) stream(ctx context.Context, req *graphql.Request, handle func(result) bool) error {
	body, err := json.Marshal(req)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceLimit, cancel)
	defer silence.Stop()

	res, err := c.post(ctx, bytes.NewReader(body), "application/json", "text/event-stream")
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	if !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		if err := c.readResponse(res, new(any)); err != nil {
			return err
		}
		return &Error{Message: "the server at " + c.url + " did not answer a subscription with an event stream"}
	}

	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, maxEventSize)
	var data []byte
	for ; lines.Scan(); silence.Reset(silenceLimit) {
		if more, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(data, bytes.TrimSpace(more)...)
		}
		// Only a blank line completes an event, so one that is cut off is never handled.
		if len(lines.Bytes()) > 0 || len(data) == 0 {
			continue
		}
		var r result
		if err := json.Unmarshal(data, &r); err != nil {
			return &Error{Message: "cannot read an event from the server: " + err.Error()}
		}
		data = data[:0]
		silence.Stop() // Time spent in handle must not count as silence from the server.
		if !handle(r) {
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return &Error{Message: "an event from the server is too large to read"}
	}
	return Unreachable(c.url, io.ErrUnexpectedEOF)
}
