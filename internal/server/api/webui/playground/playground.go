// Package playground serves GraphiQL.
//
// The folder dist is built from web/playground and committed, so that building Errand needs only Go.
package playground

import (
	"cmp"
	"embed"
	"net/http"
	"strings"

	"github.com/errand/errand/internal/server/api/webui"
)

//go:embed dist
var build embed.FS

var files = webui.New(build)

// Handler serves the page at /playground, and its files under /playground/. Mount it at both without stripping a prefix.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/playground"), "/")
		files.Serve(w, r, cmp.Or(name, "index.html"))
	})
}
