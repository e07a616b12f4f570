package files

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/request"
	"github.com/errand/errand/internal/server/task"
)

// UploadPattern is the route of UploadHandler.
const UploadPattern = "PUT /uploads/{executionId}"

// UploadPath returns the path at which UploadHandler accepts a file from whoever has the grant.
func UploadPath(executionID id.ID, grant url.Values) string {
	return "/uploads/" + string(executionID) + "?" + grant.Encode()
}

// UploadHandler stores a request's body as a deliverable.
func UploadHandler(tasks *task.Service, log *slog.Logger) http.Handler {
	return withStallTimeout(stallTime, func(w *response, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), task.MaxUploadTime)
		defer cancel()
		content := request.NewBody(w, r, stallTime)
		defer content.Linger()
		f, err := tasks.DeliverGranted(ctx, id.ID(r.PathValue("executionId")), r.URL.Query(), r.ContentLength, content)
		if err != nil {
			coded := fault.From(err)
			if coded.Code == fault.CodeInternal {
				log.ErrorContext(ctx, "cannot take an upload", "error", err)
			}
			content.Refuse()
			coded.Write(w)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"id": f.ID, "name": f.FileName, "size": f.FileSize, "mimeType": f.MimeType})
	})
}
