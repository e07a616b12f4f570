package files

import (
	"net/http"
	"strings"
)

// Origin returns the base of the URLs that are given to a request's sender: the public URL if there is one, or else the
// request's own origin. Trusting the request is safe, because the URLs go only to its sender.
func Origin(r *http.Request, publicURL string) string {
	switch {
	case publicURL != "":
		return strings.TrimRight(publicURL, "/")
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
