package transport

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// authorization returns the request's Authorization header or, without one, the cookie's token in the same form.
func (h *Handler) authorization(r *http.Request) string {
	if !h.usesCookie(r) {
		return r.Header.Get("Authorization")
	}
	if cookie, err := r.Cookie(h.config.CookieName); err == nil {
		return "Bearer " + cookie.Value
	}
	return ""
}

// usesCookie reports whether a request has no token of its own and comes from a page of this server or of an allowed
// origin. SameSite is not enough: it also allows another port of the same host, and a sibling subdomain.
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
	// Browsers omit Sec-Fetch-Site over plain HTTP, and some omit it for a WebSocket.
	origin, err := url.Parse(r.Header.Get("Origin"))
	if err != nil || origin.Host == "" {
		return false
	}
	if public, err := url.Parse(h.config.PublicURL); err == nil && strings.EqualFold(public.Host, origin.Host) {
		return public.Scheme == origin.Scheme
	}
	return strings.EqualFold(origin.Host, r.Host)
}

// cookieSetterFor returns the function that sets the cookie in a response, or nil if the request does not use the
// cookie.
func (h *Handler) cookieSetterFor(w http.ResponseWriter, r *http.Request) func(token string, life time.Duration) {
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
	if info, _ := ctx.Value(requestKey{}).(requestInfo); info.setCookie != nil {
		info.setCookie(token, life)
	}
}

// ForgetSignIn clears the cookie that KeepSignIn set.
func ForgetSignIn(ctx context.Context) { KeepSignIn(ctx, "", -time.Second) }
