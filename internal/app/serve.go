package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/errand/errand/graph"
	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/console"
	"github.com/errand/errand/internal/download"
	"github.com/errand/errand/internal/mcp"
	"github.com/errand/errand/internal/playground"
)

const shutdownTimeout = 10 * time.Second

// Listen opens the server's port.
func Listen(addr string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", addr)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("the port of %s is taken; stop the program that has it, or choose another with --listen", addr)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %q (%w); give --listen an address such as 127.0.0.1:7070", addr, err)
	}
	return listener, nil
}

// Serve answers HTTP until ctx ends. Requests under way then finish, and subscribers are told to resume.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	if err := a.requireServices(); err != nil {
		return err
	}
	gate := auth.NewGate(a.Accounts, a.tasks, a.config.Log)
	api := graph.NewHandler(graph.Config{
		Accounts: a.Accounts, Tasks: a.tasks, Events: a.events, Webhooks: a.webhooks, Gate: gate,
		CookieName: a.name, PublicURL: a.config.PublicURL, Log: a.config.Log,
	})
	api.StallTimeout = cmp.Or(a.config.StallTimeout, api.StallTimeout)
	tools := mcp.NewHandler(mcp.Config{
		Accounts: a.Accounts, Tasks: a.tasks, Events: a.events, Gate: gate, PublicURL: a.config.PublicURL, Log: a.config.Log,
	})
	server := &http.Server{
		Handler:           a.routes(api, tools),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(a.config.Log.Handler(), slog.LevelWarn),
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	helpers.Go(func() { gate.Run(ctx) })
	helpers.Go(func() { a.tasks.Attend(ctx) })
	helpers.Go(func() {
		<-ctx.Done()
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		api.CloseStreams()
		tools.EndWaits()
		if server.Shutdown(patience) != nil {
			_ = server.Close()
		}
		api.Wait()
	})
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (a *App) routes(api, tools http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/graphql", api)
	mux.Handle("/mcp", tools)
	mux.Handle(download.UploadPattern, download.UploadHandler(a.tasks, a.config.Log))
	mux.Handle(download.Pattern, download.Handler(a.tasks, a.config.Log))
	mux.Handle(download.PatchPattern, download.PatchHandler(a.tasks, a.config.Log))
	mux.Handle("/playground", playground.Handler())
	mux.Handle("/playground/", playground.Handler())
	mux.Handle("/", console.Handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", a.serveReadiness)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

// serveReadiness asks only for PostgreSQL, since the API works without Redis.
func (a *App) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if a.db.PingContext(ctx) != nil {
		http.Error(w, "cannot reach PostgreSQL", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}
