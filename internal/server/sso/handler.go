// Package sso signs people in through an OpenID Connect provider, by the authorization code flow with PKCE.
//
// A sign-in ends with a redirect to a short-lived sign-in link, so the console gets its cookie as it does for any link.
package sso

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/jonboulle/clockwork"
	"golang.org/x/oauth2"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/auth"
)

// The paths that the handler serves.
const (
	StartPath    = "/sso/start"
	CallbackPath = "/sso/callback"
)

const (
	attemptLife     = 10 * time.Minute
	providerTimeout = 15 * time.Second
)

var (
	errWrongState = fault.Forbidden("this sign-in was not started in this browser, or took too long; try again")
	errWrongToken = fault.Forbidden("the provider's answer is not meant for this sign-in; try again, or ask the server's operator to check its log")
)

// Handler serves both paths.
type Handler struct {
	Config   Config
	Accounts *account.Service
	// Key encrypts the cookie that holds an attempt.
	Key                   auth.Key
	CookieName, PublicURL string
	Clock                 clockwork.Clock
	Log                   *slog.Logger
}

// attempt ties a provider's answer to the browser that asked for it.
type attempt struct {
	State, Nonce, Verifier string
	ExpiresAt              time.Time
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), providerTimeout)
	defer cancel()
	step := h.start
	if r.URL.Path == CallbackPath {
		step = h.finish
	}
	next, err := step(w, r.WithContext(ctx))
	if err != nil {
		h.Log.WarnContext(ctx, "single sign-on failed", "error", err)
		reason := "single sign-on is not working; try again, or ask the server's operator to check its log"
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			reason = refusal.Message
		}
		next = h.origin(r) + "/sign-in#" + url.Values{"error": {reason}}.Encode()
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, next, http.StatusSeeOther) //nolint:gosec // It leads to the operator's provider, or back to this server.
}

// start returns the provider's page on which to sign in.
func (h *Handler) start(w http.ResponseWriter, r *http.Request) (string, error) {
	if public, err := url.Parse(h.PublicURL); err == nil && public.Host != "" && !r.URL.Query().Has("public") {
		return h.origin(r) + StartPath + "?public", nil // The cookie must be set where the provider sends the browser back to.
	}
	_, client, err := h.discover(r)
	if err != nil {
		return "", err
	}
	a := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), ExpiresAt: h.Clock.Now().Add(attemptLife)}
	encoded, err := json.Marshal(a)
	h.setCookie(w, r, base64.RawURLEncoding.EncodeToString(h.Key.Seal("", string(encoded))), attemptLife)
	return client.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), err
}

// finish checks the provider's answer, and returns the person's sign-in link.
func (h *Handler) finish(w http.ResponseWriter, r *http.Request) (string, error) {
	a, answer := h.attemptOf(r), r.URL.Query()
	if a.State == "" || a.State != answer.Get("state") || h.Clock.Now().After(a.ExpiresAt) {
		return "", errWrongState
	}
	h.setCookie(w, r, "", -time.Second)
	if answer.Has("error") {
		return "", fault.Forbidden("the provider did not sign you in (%.100s); try again", text.SanitizeLine(answer.Get("error")))
	}
	who, err := h.identify(r, a, answer.Get("code"))
	if err != nil {
		return "", err
	}
	link, err := h.Accounts.LinkForIdentity(r.Context(), who)
	if err != nil {
		return "", err
	}
	return link.URL(h.origin(r)), nil
}

// identify exchanges a code for the identity of the person who signed in.
func (h *Handler) identify(r *http.Request, a attempt, code string) (none account.Identity, _ error) {
	ctx := r.Context()
	provider, client, err := h.discover(r)
	if err != nil {
		return none, err
	}
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return none, err
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := provider.VerifierContext(ctx, &oidc.Config{ClientID: h.Config.ClientID}).Verify(ctx, signed)
	if err == nil && token.Nonce != a.Nonce {
		err = errors.New("the ID token has another nonce")
	}
	if err != nil {
		return none, errors.Join(errWrongToken, err)
	}
	var said claims
	if err := token.Claims(&said); err != nil {
		return none, err
	}
	// Many providers keep the ID token small, and give the rest on request.
	if provider.UserInfoEndpoint() != "" && (said.Email == "" || len(h.Config.Groups) > 0 && said.Groups == nil) {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return none, err
		}
		if said = (claims{}); info.Subject != token.Subject {
			return none, errWrongToken
		}
		if err := info.Claims(&said); err != nil {
			return none, err
		}
	}
	return h.Config.admit(token.Subject, said)
}

// discover reads the provider's settings for each sign-in, so that the server starts while the provider is down.
func (h *Handler) discover(r *http.Request) (*oidc.Provider, *oauth2.Config, error) {
	provider, err := oidc.NewProvider(r.Context(), h.Config.Issuer)
	if err != nil {
		return nil, nil, err
	}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	err = provider.Claims(&offered)
	scopes := []string{oidc.ScopeOpenID, "email", "profile"}
	if len(h.Config.Groups) > 0 && slices.Contains(offered.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return provider, &oauth2.Config{
		ClientID: h.Config.ClientID, ClientSecret: h.Config.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: h.origin(r) + CallbackPath, Scopes: scopes,
	}, err
}

func (h *Handler) origin(r *http.Request) string { return files.Origin(r, h.PublicURL) }

func (h *Handler) setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure would keep it from a server on plain HTTP
		Name: h.CookieName, Value: value, Path: CallbackPath, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(h.origin(r), "https:"),
	})
}

// attemptOf returns the zero attempt unless the request has a cookie that start set.
func (h *Handler) attemptOf(r *http.Request) (a attempt) {
	if cookie, err := r.Cookie(h.CookieName); err == nil {
		sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
		opened, _ := h.Key.Open("", sealed)
		_ = json.Unmarshal([]byte(opened), &a)
	}
	return a
}
