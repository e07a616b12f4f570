package transport

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/errand/errand/internal/fault"
)

// slowestSender is the rate, in bytes a second, below which a request's body uses up its patience.
const slowestSender = 1 << 10

var errCutOff = fault.New(fault.CodeUnavailable, "", "the request was cut off; send it again")

// pacedBody gives a sender some patience, which waiting uses up and each byte renews a little.
// So a slow line is served, and neither a sender that stalls nor one that drips is.
type pacedBody struct {
	body           io.Reader
	connection     *http.ResponseController
	patience, left time.Duration
}

func paced(w http.ResponseWriter, r *http.Request, patience time.Duration) *pacedBody {
	return &pacedBody{body: r.Body, connection: http.NewResponseController(w), patience: patience, left: patience}
}

func (b *pacedBody) Read(p []byte) (int, error) {
	began := time.Now()
	_ = b.connection.SetReadDeadline(began.Add(b.left))
	n, err := b.body.Read(p)
	b.left = min(b.patience, b.left-time.Since(began)+time.Duration(n)*time.Second/slowestSender)
	switch {
	case err == io.EOF: //nolint:errorlint // a reader's end is never wrapped
		_ = b.connection.SetReadDeadline(time.Time{}) // or it would end a subscription
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = statusError{http.StatusRequestTimeout, fault.Limit("body", "came slower than 1 KiB a second for %v; send it again, faster", b.patience)}
	case err != nil:
		err = errCutOff
	}
	return n, err
}
