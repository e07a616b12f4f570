package transport

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// authorization returns the request's token as a header would give it: that header, or else the cookie.
func (h *Handler) authorization(r *http.Request) string {
	if !h.usesCookie(r) {
		return r.Header.Get("Authorization")
	}
	if cookie, err := r.Cookie(h.config.CookieName); err == nil {
		return "Bearer " + cookie.Value
	}
	return ""
}

// usesCookie reports whether a request comes from one of this server's own pages or an allowed origin's, with no token of its own.
// SameSite is not enough: it lets through another port of the same host, and a sibling subdomain.
func (h *Handler) usesCookie(r *http.Request) bool {
	if r.Header.Get("Authorization") != "" {
		return false
	}
	if slices.Contains(h.config.AllowedOrigins, r.Header.Get("Origin")) {
		return true
	}
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site == "same-origin"
	}
	// Browsers leave that header out over plain HTTP, and some do for a WebSocket.
	origin, err := url.Parse(r.Header.Get("Origin"))
	if err != nil || origin.Host == "" {
		return false
	}
	if public, err := url.Parse(h.config.PublicURL); err == nil && strings.EqualFold(public.Host, origin.Host) {
		return public.Scheme == origin.Scheme
	}
	return strings.EqualFold(origin.Host, r.Host)
}

// keepSignInFor returns the function that sets the cookie in a response, or nil if its request has no use for one.
func (h *Handler) keepSignInFor(w http.ResponseWriter, r *http.Request) func(token string, life time.Duration) {
	if !h.usesCookie(r) {
		return nil
	}
	return func(token string, life time.Duration) {
		http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure would keep it from a server on plain HTTP
			Name: h.config.CookieName, Value: token, Path: r.URL.Path, MaxAge: int(life.Seconds()),
			HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
		})
	}
}

// KeepSignIn puts a token in the cookie, if the current request comes from a page that may use it.
func KeepSignIn(ctx context.Context, token string, life time.Duration) {
	if info, _ := ctx.Value(requestKey{}).(requestInfo); info.keepSignIn != nil {
		info.keepSignIn(token, life)
	}
}

// ForgetSignIn undoes KeepSignIn.
func ForgetSignIn(ctx context.Context) { KeepSignIn(ctx, "", -time.Second) }
