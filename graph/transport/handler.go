// Package transport serves GraphQL over HTTP, server-sent events and WebSocket.
//
// It calls gqlgen's executor directly. gqlgen's own transports have no write deadline, so a stalled reader stays
// connected forever; they spool an upload before authenticating its sender; and they deviate from the protocols in ways
// that clients notice.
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
	// mutationDrainTimeout is how long a closing socket waits for its running mutations.
	mutationDrainTimeout = 10 * time.Second
	keepAliveEvery       = 15 * time.Second
)

// Config holds the transports' dependencies and settings.
type Config struct {
	Executor  graphql.GraphExecutor
	Present   graphql.ErrorPresenterFunc
	Gate      *auth.Gate
	Memory    *memlimit.Pool
	Observer  Observer
	Uploads   *task.Service
	PublicURL string
	// CookieName is unique to the installation, because servers on one host share their cookies.
	CookieName string
	// AllowedOrigins are the origins of other front ends, whose pages may also use the cookie.
	AllowedOrigins []string
	// PersonalFields name the fields whose values depend on who asks, and not only on their rights.
	PersonalFields []string
}

// Observer receives the transports' metrics.
type Observer interface {
	// Operation records an operation by its first root field and the code of its first error. Either may be empty.
	Operation(field string, code fault.Code, took time.Duration)
	Subscribed() (end func())
	Delivered()
}

// Handler serves every transport at one path.
type Handler struct {
	// StallTimeout is how long a client may stall in reading its results, sending its request or initializing a socket,
	// before it is disconnected. A subscriber then resumes by cursor. Set it before serving.
	StallTimeout time.Duration

	config      Config
	resultCache resultCache
	persisted   persistedQueries

	closing      context.Context
	closeStreams context.CancelFunc
	sockets      sync.WaitGroup
}

// NewHandler returns a handler that is ready to serve.
func NewHandler(config Config) *Handler {
	h := &Handler{StallTimeout: 15 * time.Second, config: config, resultCache: resultCache{byKey: map[resultKey]*cachedResult{}}, persisted: newPersistedQueries()}
	h.closing, h.closeStreams = context.WithCancel(context.Background())
	return h
}

// CloseStreams ends all current and future subscriptions, in a way that tells their clients to reconnect and resume.
func (h *Handler) CloseStreams() { h.closeStreams() }

// Wait returns when the last WebSocket has closed. An http.Server does not track them.
func (h *Handler) Wait() { h.sockets.Wait() }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info := requestInfo{baseURL: files.Origin(r, h.config.PublicURL)}
	serve := h.serveSocket
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		serve, info.setCookie = h.serveRequest, h.cookieSetterFor(w, r)
	}
	serve(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, info)))
}

type (
	requestKey  struct{}
	requestInfo struct {
		baseURL   string
		setCookie func(token string, life time.Duration)
	}
)

// budgetOwner returns the user or bot whose share of the memory pool the current call uses.
func budgetOwner(ctx context.Context) id.ID {
	caller, _ := auth.From(ctx)
	return caller.ActorID
}

// BaseURL returns the URL at which the current request's client reaches this server, with no trailing slash.
func BaseURL(ctx context.Context) string {
	info, _ := ctx.Value(requestKey{}).(requestInfo)
	return info.baseURL
}
