// Package playground serves GraphiQL and the page that sign-in links open.
//
// Everything comes out of the binary, so it works offline. The folder dist is built from web/playground by
// `npm run build` and committed, so that building Errand needs only Go.
package playground

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

//go:embed dist
var dist embed.FS

// contentSecurityPolicy allows nothing inline and nothing from another origin: the page holds a token, and shows
// text that agents wrote. 'self' covers ws: and wss: on the page's own host.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Handler serves the page at /playground and /sign-in, and its files under /playground/.
// Mount it at those three patterns without stripping a prefix. The page calls the API at /graphql.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")

		f, ok := files()[fileName(r.URL.Path)]
		switch {
		case !ok:
			http.NotFound(w, r)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "This is a page. Send GraphQL requests to /graphql.", http.StatusMethodNotAllowed)
		default:
			f().ServeHTTP(w, r)
		}
	})
}

// fileName gives the name in dist that a URL's path stands for.
func fileName(urlPath string) string {
	switch urlPath {
	case "/playground", "/playground/", "/sign-in":
		return "dist/index.html"
	default:
		return "dist/" + strings.TrimPrefix(urlPath, "/playground/")
	}
}

// files holds dist by name. Each file is compressed on its first request, so starting a server costs nothing.
var files = sync.OnceValue(func() map[string]func() *file {
	all := map[string]func() *file{}
	// Reading an embed.FS cannot fail.
	_ = fs.WalkDir(dist, "dist", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			all[name] = sync.OnceValue(func() *file {
				content, _ := dist.ReadFile(name)
				return newFile(name, content)
			})
		}
		return nil
	})
	return all
})
