package files

import (
	"net/http"
	"slices"
	"time"
)

const (
	// stallTime is how long a client may read or send nothing. A browser reads nothing while it asks where to save a file.
	stallTime = time.Minute
	pieceSize = 32 << 10
)

// untilStalled serves a client for as long as it keeps up, however slowly, and disconnects one that stops.
func untilStalled(stall time.Duration, serve func(*response, *http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		watched := &response{ResponseWriter: w, connection: http.NewResponseController(w), stall: stall}
		if r.ContentLength != 0 {
			// net/http waits for the rest of a body that nobody reads.
			_ = watched.connection.SetReadDeadline(time.Now().Add(stall))
		}
		serve(watched, r)
		watched.renew() // for what is still buffered
	})
}

// response gives its reader a while for each piece.
type response struct {
	http.ResponseWriter
	connection *http.ResponseController
	stall      time.Duration
	// begun says that the body has begun, so that it is too late for an error.
	begun bool
}

func (r *response) renew() { _ = r.connection.SetWriteDeadline(time.Now().Add(r.stall)) }

func (r *response) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, pieceSize) {
		r.begun = true
		r.renew()
		n, err := r.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// Unwrap is for http.ResponseController.
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }
