package files

import (
	"log/slog"
	"net/http"
	"net/url"
	"strconv"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/task"
)

// PatchPattern is the route of PatchHandler.
const PatchPattern = "GET /patches/{id}/changes.patch"

// PatchPath returns the path at which PatchHandler serves a diff to whoever has the grant.
func PatchPath(d *diffstore.Diff, grant url.Values) string {
	return "/patches/" + string(d.ID) + "/changes.patch?" + grant.Encode()
}

// PatchHandler serves the exact bytes of diffs.
func PatchHandler(tasks *task.Service, log *slog.Logger) http.Handler {
	return withStallTimeout(stallTime, func(w *response, r *http.Request) {
		diff, err := tasks.OpenPatch(r.Context(), id.ID(r.PathValue("id")), r.URL.Query())
		if err != nil {
			refuse(w, r, err, log)
			return
		}
		setUntrustedHeaders(w.Header(), "text/x-diff", "attachment", "changes.patch")
		// The length also lets a client detect a truncated patch.
		w.Header().Set("Content-Length", strconv.FormatInt(diff.Size, 10))
		if r.Method == http.MethodHead {
			return
		}
		switch err := tasks.Diffs.WritePatch(r.Context(), w, diff); {
		case err == nil || r.Context().Err() != nil:
		case !w.begun:
			w.Header().Del("Content-Disposition")
			w.Header().Del("Cache-Control")
			refuse(w, r, err, log)
		default:
			log.WarnContext(r.Context(), "a patch was broken off", "diff", diff.ID, "error", err)
		}
	})
}
