package request

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/errand/errand/internal/base/fault"
)

const (
	// slowestSender is the rate, in bytes per second, below which a sender eventually times out.
	slowestSender = 1 << 10
	// lingerTime is how long a rejected sender has to notice the response.
	lingerTime = 10 * time.Second
)

var errCutOff = fault.New(fault.CodeUnavailable, "", "the request broke off, and nothing was kept; send it again")

// Body reads a request's body with a time allowance, which waiting uses up and each byte extends a little. A slow
// connection is served, but a sender that stalls or trickles is cut off. Its errors have codes.
type Body struct {
	w               http.ResponseWriter
	source          io.Reader
	allowance, left time.Duration
	ended, refused  bool
}

// NewBody returns the body of a request.
func NewBody(w http.ResponseWriter, r *http.Request, allowance time.Duration) *Body {
	return &Body{w: w, source: r.Body, allowance: allowance, left: allowance, ended: r.ContentLength == 0}
}

func (b *Body) Read(p []byte) (int, error) {
	connection, began := http.NewResponseController(b.w), time.Now()
	_ = connection.SetReadDeadline(began.Add(b.left))
	n, err := b.source.Read(p)
	b.left = min(b.allowance, b.left-time.Since(began)+time.Duration(n)*time.Second/slowestSender)
	b.ended = err != nil
	switch {
	case err == io.EOF: //nolint:errorlint // a reader's end is never wrapped
		_ = connection.SetReadDeadline(time.Time{}) // a leftover deadline would end a subscription
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fault.WithStatus(http.StatusRequestTimeout,
			fault.Limit("body", "came slower than 1 KiB a second for %v, and nothing was kept; send it again, faster", b.allowance))
	case err != nil:
		err = errCutOff
	}
	return n, err
}

// Refuse allows the response to be sent before the rest of the body has arrived. That response must have a
// Content-Length, and be followed by Linger.
func (b *Body) Refuse() {
	if b.refused = !b.ended; b.refused {
		_ = http.NewResponseController(b.w).EnableFullDuplex()
		b.w.Header().Set("Connection", "close")
	}
}

// Linger keeps reading a rejected body for a while. Closing a connection on which bytes still arrive resets it, and a
// sender that reads only after it has finished writing would lose the response.
func (b *Body) Linger() {
	connection := http.NewResponseController(b.w)
	if b.refused && connection.Flush() == nil && connection.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, b.source)
	}
}
