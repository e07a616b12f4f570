// Package files serves deliverables, attachments and patches at signed URLs, and accepts uploads at signed URLs.
package files

import (
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

// Pattern is the route of Handler. The name is there for browsers and curl -O, and is not read.
const Pattern = "GET /files/{id}/{name}"

// inlineTypes are the content types that cannot hold a script, and so may be shown in the browser. All others are
// downloaded.
var inlineTypes = []string{"text/plain", "text/markdown", "image/png", "image/jpeg", "image/gif", "image/webp"}

// Path returns the path at which Handler serves a file to whoever has the grant.
func Path(f *engine.File, grant url.Values) string {
	return "/files/" + string(f.ID) + "/" + url.PathEscape(f.FileName) + "?" + grant.Encode()
}

// Handler serves files, with ranges and conditional requests.
func Handler(tasks *task.Service, log *slog.Logger) http.Handler {
	return withStallTimeout(stallTime, func(w *response, r *http.Request) {
		f, content, err := tasks.Open(r.Context(), id.ID(r.PathValue("id")), r.URL.Query())
		if err != nil {
			refuse(w, r, err, log)
			return
		}
		defer content.Close()

		contentType, disposition := f.MimeType, "attachment"
		if strings.HasPrefix(contentType, "text/") {
			contentType += "; charset=utf-8"
		}
		if slices.Contains(inlineTypes, f.MimeType) {
			disposition = "inline"
		}
		setUntrustedHeaders(w.Header(), contentType, disposition, f.FileName)
		w.Header().Set("ETag", `"`+f.SHA256+`"`)
		if strings.Contains(r.Header.Get("Range"), ",") {
			// Ignore a request for several ranges: each would be a request to the store, from a goroutine that outlives
			// this one.
			r.Header.Del("Range")
		}
		http.ServeContent(w, r, "", f.CreatedAt, content)
	})
}

// setUntrustedHeaders sets the security headers for content that an agent wrote, which is served from the API's own
// origin.
func setUntrustedHeaders(header http.Header, contentType, disposition, fileName string) {
	header.Set("Content-Type", contentType)
	header.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": fileName}))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "private, max-age=900")
}

func refuse(w http.ResponseWriter, r *http.Request, err error, log *slog.Logger) {
	coded := fault.From(err)
	if coded.Code == fault.CodeInternal {
		log.ErrorContext(r.Context(), "cannot serve a file; every server must have the same file store", "error", err)
	}
	http.Error(w, coded.Message, coded.Code.HTTPStatus())
}
