// Package console serves the web console.
//
// The folder dist is built from web/console and committed, so that building Errand needs only Go.
package console

import (
	"embed"
	"net/http"
	"strings"

	"github.com/errand/errand/internal/server/api/webui"
)

//go:embed dist
var build embed.FS

var files = webui.New(build)

// Handler serves the console's files, and its one page at the root and at any other path that a browser opens.
// The page does its own routing. A program with a wrong URL still gets a 404.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if files[name] == nil {
			w.Header().Add("Vary", "Accept")
			if name == "" || strings.Contains(r.Header.Get("Accept"), "text/html") {
				name = "index.html"
			}
		}
		files.Serve(w, r, name)
	})
}
