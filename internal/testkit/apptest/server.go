// Package apptest starts the real server for a test, and talks to it as its users do.
package apptest

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/server/webhook/safehttp"
	"github.com/errand/errand/internal/testkit/testenv"
)

// Patience is how long a test waits for something that should happen. It is a timeout, not a check of speed.
const Patience = 60 * time.Second

// Server is the API and a worker, on a database and a Redis of the test's own.
type Server struct {
	URL    string
	Config app.Config
	// Clock is the server's time, which stands still until the test moves it.
	Clock *clockwork.FakeClock
	// Admin is the first admin of the first workspace.
	Admin *Client

	t        testing.TB
	addr     string
	noWorker bool
	app      *app.App
	stop     func()
	// ended releases the requests that are still blocked in receivers, once the test has made its last check.
	ended     chan struct{}
	receivers []*httptest.Server
}

// Option changes a server before it starts.
type Option func(*Server)

// WithoutWorker starts the API alone.
func WithoutWorker(s *Server) { s.noWorker = true }

// Start starts a server that stops with the test. The test fails if the server logs an error.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := StartOn(t, testenv.RecycledDatabase(t, migrate), t.TempDir(), time.Now().Truncate(time.Second), options...)
	admin, err := s.app.Accounts.AsFirstAdmin(t.Context())
	require.NoError(t, err)
	s.Admin = s.clientFor(admin)
	return s
}

// StartOn is Start for data that is there already, at a given time. It changes no account, and so has no Admin.
func StartOn(t testing.TB, databaseURL, filesDir string, now time.Time, options ...Option) *Server {
	t.Helper()
	clock := clockwork.NewFakeClockAt(now)
	return start(t, clock, app.Config{
		DatabaseURL: databaseURL, RedisURL: testenv.Redis(t), FilesDir: filesDir, Clock: clock,
		Outbound: safehttp.Guard{AllowPrivate: true},
		Log:      slog.New(failOnError{slog.NewTextHandler(t.Output(), nil), t}),
	}, options)
}

func migrate(databaseURL string) error {
	_, err := app.Migrate(context.Background(), databaseURL)
	return err
}

// Another starts a second process of the same installation.
func (s *Server) Another(options ...Option) *Server {
	s.t.Helper()
	other := start(s.t, s.Clock, s.Config, options)
	other.Admin = other.As(s.Admin.Token)
	other.Admin.ID = s.Admin.ID
	return other
}

func start(t testing.TB, clock *clockwork.FakeClock, config app.Config, options []Option) *Server {
	t.Helper()
	s := &Server{Config: config, Clock: clock, t: t, addr: "127.0.0.1:0", ended: make(chan struct{})}
	for _, option := range options {
		option(s)
	}
	s.Resume()
	t.Cleanup(func() {
		close(s.ended)
		s.Stop()
		for _, receiver := range s.receivers {
			receiver.Close()
		}
	})
	return s
}

// Resume starts a stopped server again, on the same port and data.
func (s *Server) Resume() {
	s.t.Helper()
	listener, err := app.Listen(s.addr)
	require.NoError(s.t, err)
	if s.URL == "" {
		s.addr = listener.Addr().String()
		s.URL = "http://" + s.addr
		s.Config.LocalURL = s.URL
	}
	opened, err := app.Open(context.Background(), s.Config)
	require.NoError(s.t, err)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(s.t, opened.Serve(ctx, listener)) })
	if !s.noWorker {
		running.Go(func() { assert.NoError(s.t, opened.Work(ctx)) })
	}
	s.app = opened
	s.stop = sync.OnceFunc(func() {
		// The server would wait five seconds for a connection that has not sent anything yet.
		httpClient.CloseIdleConnections()
		cancel()
		running.Wait()
		opened.Close()
	})
}

// Stop shuts the server down.
func (s *Server) Stop() { s.stop() }

// NewWorkspace returns the admin of a new workspace, whose address is admin@SLUG.example.
func (s *Server) NewWorkspace(slug string) *Client {
	s.t.Helper()
	email := "admin@" + slug + ".example"
	_, err := s.app.Accounts.CreateWorkspace(s.t.Context(), account.NewWorkspace{Slug: slug, AdminEmail: email})
	require.NoError(s.t, err)
	admin, err := s.app.Accounts.AsMember(s.t.Context(), slug, email)
	require.NoError(s.t, err)
	return s.clientFor(admin)
}

// NewBot returns a new bot of the first workspace.
func (s *Server) NewBot(name string) *Client {
	s.t.Helper()
	return s.Admin.NewBot(name)
}

func (s *Server) clientFor(person context.Context) *Client {
	s.t.Helper()
	token, secret, err := s.app.Accounts.CreateToken(person, account.NewToken{Name: "test"})
	require.NoError(s.t, err)
	c := s.As(secret)
	c.ID = string(token.ActorID)
	return c
}

type failOnError struct {
	slog.Handler
	t testing.TB
}

func (h failOnError) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		h.t.Fail()
	}
	return h.Handler.Handle(ctx, record)
}
