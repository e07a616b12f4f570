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
	// slowestSender is the rate, in bytes a second, below which a sender uses up its patience.
	slowestSender = 1 << 10
	// lingerTime is how long a sender who was refused has to notice.
	lingerTime = 10 * time.Second
)

var errCutOff = fault.New(fault.CodeUnavailable, "", "the request broke off, and nothing was kept; send it again")

// Body reads a request's body with some patience, which waiting uses up and each byte renews a little.
// So a slow line is served, and neither a sender that stalls nor one that drips is. Its errors have codes.
type Body struct {
	w              http.ResponseWriter
	source         io.Reader
	patience, left time.Duration
	ended, refused bool
}

// NewBody returns the body of a request.
func NewBody(w http.ResponseWriter, r *http.Request, patience time.Duration) *Body {
	return &Body{w: w, source: r.Body, patience: patience, left: patience, ended: r.ContentLength == 0}
}

func (b *Body) Read(p []byte) (int, error) {
	connection, began := http.NewResponseController(b.w), time.Now()
	_ = connection.SetReadDeadline(began.Add(b.left))
	n, err := b.source.Read(p)
	b.left = min(b.patience, b.left-time.Since(began)+time.Duration(n)*time.Second/slowestSender)
	b.ended = err != nil
	switch {
	case err == io.EOF: //nolint:errorlint // a reader's end is never wrapped
		_ = connection.SetReadDeadline(time.Time{}) // or it would end a subscription
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fault.WithStatus(http.StatusRequestTimeout,
			fault.Limit("body", "came slower than 1 KiB a second for %v, and nothing was kept; send it again, faster", b.patience))
	case err != nil:
		err = errCutOff
	}
	return n, err
}

// Refuse lets the answer go out before the rest of the body is in. That answer needs a Content-Length, and Linger after it.
func (b *Body) Refuse() {
	if b.refused = !b.ended; b.refused {
		_ = http.NewResponseController(b.w).EnableFullDuplex()
		b.w.Header().Set("Connection", "close")
	}
}

// Linger reads on for a while in a body that was refused. Closing a connection on which bytes
// still arrive resets it, and a sender who reads only when it is done would lose the answer.
func (b *Body) Linger() {
	connection := http.NewResponseController(b.w)
	if b.refused && connection.Flush() == nil && connection.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, b.source)
	}
}
