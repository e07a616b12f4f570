package files

import (
	"net/http"
	"slices"
	"time"
)

const (
	// stallTime is how long a client may read or send nothing. A browser reads nothing while it asks where to save a file.
	stallTime = time.Minute
	chunkSize = 32 << 10
)

// withStallTimeout serves a client however slow it is, but disconnects one that stops reading or sending.
func withStallTimeout(stall time.Duration, serve func(*response, *http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		watched := &response{ResponseWriter: w, connection: http.NewResponseController(w), stall: stall}
		if r.ContentLength != 0 {
			// Without a deadline, net/http would wait for the rest of a body that nobody reads.
			_ = watched.connection.SetReadDeadline(time.Now().Add(stall))
		}
		serve(watched, r)
		watched.renew() // for what is still buffered
	})
}

// response renews the write deadline for each chunk.
type response struct {
	http.ResponseWriter
	connection *http.ResponseController
	stall      time.Duration
	// begun is set once the body has started, when it is too late to send an error.
	begun bool
}

func (r *response) renew() { _ = r.connection.SetWriteDeadline(time.Now().Add(r.stall)) }

func (r *response) Write(p []byte) (written int, err error) {
	for chunk := range slices.Chunk(p, chunkSize) {
		r.begun = true
		r.renew()
		n, err := r.ResponseWriter.Write(chunk)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// Unwrap is for http.ResponseController.
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }
