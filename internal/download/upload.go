package download

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/id"
	"github.com/errand/errand/internal/task"
)

// UploadPattern is the route of UploadHandler.
const UploadPattern = "PUT /uploads/{executionId}"

// uploadStall is how long an upload may send nothing.
const uploadStall = time.Minute

// UploadPath returns where UploadHandler takes a file from the holder of its grant.
func UploadPath(executionID id.ID, grant url.Values) string {
	return "/uploads/" + string(executionID) + "?" + grant.Encode()
}

// UploadHandler makes a request's body a deliverable.
func UploadHandler(tasks *task.Service, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), task.MaxUploadTime)
		defer cancel()
		content := body{ctx, r.Body, http.NewResponseController(w)}
		if r.ContentLength != 0 {
			content.expect() // net/http reads on in a body that was refused
		}
		f, err := tasks.DeliverGranted(ctx, id.ID(r.PathValue("executionId")), r.URL.Query(), r.ContentLength, content)
		if err != nil {
			coded := fault.From(err)
			if coded.Code == fault.CodeInternal {
				log.ErrorContext(ctx, "cannot take an upload", "error", err)
			}
			http.Error(w, coded.Error(), coded.Code.HTTPStatus())
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"id": f.ID, "name": f.FileName, "size": f.FileSize, "mimeType": f.MimeType})
	})
}

// body reads an upload for as long as it keeps coming.
type body struct {
	ctx        context.Context
	r          io.Reader
	connection *http.ResponseController
}

func (b body) expect() { _ = b.connection.SetReadDeadline(time.Now().Add(uploadStall)) }

func (b body) Read(p []byte) (int, error) {
	b.expect()
	n, err := b.r.Read(p)
	switch {
	case err == io.EOF: //nolint:errorlint // a reader's end is never wrapped
		_ = b.connection.SetReadDeadline(time.Time{})
	case err != nil || b.ctx.Err() != nil:
		err = fault.New(fault.CodeUnavailable, "", "the upload broke off, and nothing was kept; send it again")
	}
	return n, err
}
