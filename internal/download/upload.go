package download

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/task"
)

// UploadPattern is the route of UploadHandler.
const UploadPattern = "PUT /uploads/{executionId}"

// lingerTime is how long a sender who was refused has to notice.
const lingerTime = 10 * time.Second

// UploadPath returns where UploadHandler takes a file from the holder of its grant.
func UploadPath(executionID id.ID, grant url.Values) string {
	return "/uploads/" + string(executionID) + "?" + grant.Encode()
}

// UploadHandler makes a request's body a deliverable.
func UploadHandler(tasks *task.Service, log *slog.Logger) http.Handler {
	return untilStalled(stallTime, func(w *response, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), task.MaxUploadTime)
		defer cancel()
		content := body{ctx, r.Body, http.NewResponseController(w)}
		f, err := tasks.DeliverGranted(ctx, id.ID(r.PathValue("executionId")), r.URL.Query(), r.ContentLength, content)
		if err != nil {
			coded := fault.From(err)
			if coded.Code == fault.CodeInternal {
				log.ErrorContext(ctx, "cannot take an upload", "error", err)
			}
			refuseUpload(w, r, coded)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"id": f.ID, "name": f.FileName, "size": f.FileSize, "mimeType": f.MimeType})
	})
}

// refuseUpload answers at once, and then reads on for a while. Closing a connection on which
// bytes still arrive resets it, and a sender who reads only when it is done would lose the answer.
func refuseUpload(w http.ResponseWriter, r *http.Request, err *fault.Error) {
	connection, message := http.NewResponseController(w), err.Error()+"\n"
	_ = connection.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(message)))
	w.WriteHeader(err.Code.HTTPStatus())
	_, _ = io.WriteString(w, message)
	if connection.Flush() == nil && connection.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

// body reads an upload for as long as it keeps coming.
type body struct {
	ctx        context.Context
	r          io.Reader
	connection *http.ResponseController
}

func (b body) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(stallTime))
	n, err := b.r.Read(p)
	switch {
	case err == io.EOF: //nolint:errorlint // a reader's end is never wrapped
		_ = b.connection.SetReadDeadline(time.Time{})
	case err != nil || b.ctx.Err() != nil:
		err = fault.New(fault.CodeUnavailable, "", "the upload broke off, and nothing was kept; send it again")
	}
	return n, err
}
