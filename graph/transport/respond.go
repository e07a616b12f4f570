package transport

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/request"
)

const chunkSize = 64 << 10

// refuse answers a request that was rejected before any GraphQL was parsed.
func (h *Handler) refuse(ctx context.Context, w http.ResponseWriter, r *http.Request, err error) {
	coded := fault.From(err)
	coded.SetHeaders(w.Header())
	request.Note(ctx, "code", string(coded.Code))
	h.respond(w, r, coded.HTTPStatus(), &result{Errors: h.refusal(ctx, err)})
}

func (h *Handler) respond(w http.ResponseWriter, r *http.Request, status int, body *result) {
	w.Header().Set("Content-Type", responseType(r)+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	parts := body.framed("", "\n")
	w.Header().Set("Content-Length", strconv.Itoa(lengthOf(parts)))
	w.WriteHeader(status)
	_ = h.write(w, parts...)
}

// write allows the client StallTimeout for each chunk, so a slow connection is served and a stalled one is dropped.
func (h *Handler) write(w http.ResponseWriter, parts ...[]byte) error {
	h.renewDeadline(w)
	return writeChunks(w, parts, func() { h.renewDeadline(w) })
}

// writeChunks writes the parts in chunks, and calls progress after each full chunk.
func writeChunks(w io.Writer, parts [][]byte, progress func()) error {
	for _, part := range parts {
		for piece := range slices.Chunk(part, chunkSize) {
			if _, err := w.Write(piece); err != nil {
				return err
			}
			if len(piece) == chunkSize {
				progress()
			}
		}
	}
	return nil
}

func (h *Handler) renewDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(h.StallTimeout))
}
