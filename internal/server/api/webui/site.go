// Package webui serves a built web page out of the binary, so that it works offline.
package webui

import (
	"io/fs"
	"net/http"
	"sync"
)

// contentSecurityPolicy allows nothing inline and nothing from another origin: the pages act for a person, and
// show text that agents wrote. 'self' covers ws: and wss: on the page's own host. An image may be data:, as
// a phone's QR code is.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Site is the files of one build, by name.
type Site map[string]func() *file

// New returns the site in the dist folder of a build. Each file is compressed on its first request, which keeps startup
// fast.
func New(build fs.FS) Site {
	s := Site{}
	// Reading an embedded folder cannot fail.
	dist, _ := fs.Sub(build, "dist")
	_ = fs.WalkDir(dist, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			s[name] = sync.OnceValue(func() *file {
				content, _ := fs.ReadFile(dist, name)
				return newFile(name, content)
			})
		}
		return nil
	})
	return s
}

// Serve responds with the named file.
func (s Site) Serve(w http.ResponseWriter, r *http.Request, name string) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")

	f, ok := s[name]
	switch {
	case !ok:
		http.NotFound(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "This is a page. Send GraphQL requests to /graphql.", http.StatusMethodNotAllowed)
	default:
		f().ServeHTTP(w, r)
	}
}
