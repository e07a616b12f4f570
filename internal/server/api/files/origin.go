package files

import (
	"net/http"
	"strings"
)

// Origin returns what goes before a path to make a URL for the sender of a request: the public URL, if there is one.
// It may otherwise trust the request, because what is built on it goes only to that sender.
func Origin(r *http.Request, publicURL string) string {
	switch {
	case publicURL != "":
		return strings.TrimRight(publicURL, "/")
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
