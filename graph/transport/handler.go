// Package transport carries GraphQL over HTTP, server-sent events and WebSocket.
//
// gqlgen has transports of its own. They have no write deadline, so a stalled reader
// stays for ever; they spool an upload before they know who sent it; and they depart
// from the protocols in ways that clients notice. These use its executor directly.
package transport

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/memlimit"
	"github.com/errand/errand/internal/server/task"
)

const (
	// pongTimeout is how long a socket may leave a ping unanswered.
	pongTimeout = 60 * time.Second
	// answerTimeout is how long a socket that is closing waits for its mutations.
	answerTimeout  = 10 * time.Second
	keepAliveEvery = 15 * time.Second
)

// Config is what the transports are built on.
type Config struct {
	Executor  graphql.GraphExecutor
	Present   graphql.ErrorPresenterFunc
	Gate      *auth.Gate
	Memory    *memlimit.Pool
	Observer  Observer
	Uploads   *task.Service
	PublicURL string
	// CookieName is the installation's own, since servers on one host share their cookies.
	CookieName string
	// AllowedOrigins are those of other front ends, whose pages may use the cookie too.
	AllowedOrigins []string
	// PersonalFields name the fields whose values depend on who asks, and not only on their rights.
	PersonalFields []string
}

// Observer is told what the transports carry.
type Observer interface {
	// Operation is told the first root field and the code of the first error. Either may be empty.
	Operation(field string, code fault.Code, took time.Duration)
	Subscribed() (end func())
	Delivered()
}

// Handler serves every transport at one path.
type Handler struct {
	// StallTimeout is how long a client may leave its results unread, its request unsent or a new socket silent,
	// before it is disconnected. A subscriber then resumes by cursor. Set it before serving.
	StallTimeout time.Duration

	config    Config
	shares    shares
	persisted persistedQueries

	closing      context.Context
	closeStreams context.CancelFunc
	sockets      sync.WaitGroup
}

// NewHandler returns a handler that is ready to serve.
func NewHandler(config Config) *Handler {
	h := &Handler{StallTimeout: 15 * time.Second, config: config, shares: shares{byKey: map[shareKey]*share{}}, persisted: newPersistedQueries()}
	h.closing, h.closeStreams = context.WithCancel(context.Background())
	return h
}

// CloseStreams ends every subscription, now and from now on, in the way that tells its client to resume.
func (h *Handler) CloseStreams() { h.closeStreams() }

// Wait returns when the last WebSocket has closed. An http.Server does not track them.
func (h *Handler) Wait() { h.sockets.Wait() }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info := requestInfo{baseURL: files.Origin(r, h.config.PublicURL)}
	serve := h.serveSocket
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		serve, info.keepSignIn = h.serveRequest, h.keepSignInFor(w, r)
	}
	serve(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, info)))
}

type (
	requestKey  struct{}
	requestInfo struct {
		baseURL    string
		keepSignIn func(token string, life time.Duration)
	}
)

// holder returns whose share of the server's memory the current call uses.
func holder(ctx context.Context) id.ID {
	caller, _ := auth.From(ctx)
	return caller.ActorID
}

// BaseURL returns the URL at which the current request's client reaches this server, with no trailing slash.
func BaseURL(ctx context.Context) string {
	info, _ := ctx.Value(requestKey{}).(requestInfo)
	return info.baseURL
}
