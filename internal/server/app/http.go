package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/felixge/httpsnoop"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/connlimit"
	"github.com/errand/errand/internal/server/infra/request"
)

const (
	shutdownTimeout = 10 * time.Second
	// transferTime is how long a client has to send a body and read the response, on routes that set no deadlines of
	// their own.
	transferTime = 2 * time.Minute
)

// Listen opens the server's port.
func Listen(addr string) (net.Listener, error) {
	config := net.ListenConfig{Control: limitUnsent}
	config.SetMultipathTCP(false) // Multipath TCP lacks the option that limitUnsent sets
	listener, err := config.Listen(context.Background(), "tcp", addr)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("the port of %s is taken; stop the program that has it, or choose another with --listen", addr)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %q (%w); give --listen an address such as 127.0.0.1:7070", addr, err)
	}
	return listener, nil
}

// serveHTTP serves until ctx has ended and the delay has passed. It then calls endStreams, and gives the remaining
// requests a while to finish.
func (a *App) serveHTTP(ctx context.Context, listener net.Listener, routes http.Handler, delay time.Duration, endStreams func()) error {
	limited := connlimit.New(listener, cmp.Or(a.config.MaxConnections, connlimit.Default()))
	server := &http.Server{
		ConnState:         limited.ConnState,
		Handler:           a.logged(routes),
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    64 << 10,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(a.config.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(limited) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		if delay > 0 { // lets a load balancer see that /readyz fails, so that no client reconnects here
			a.config.Log.InfoContext(ctx, "shutting down", "in", delay)
			a.db.Clock.Sleep(delay)
		}
	}
	waitCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	server.RegisterOnShutdown(endStreams) // once the port is closed, so that subscribers resume elsewhere
	if server.Shutdown(waitCtx) != nil {
		_ = server.Close()
	}
	return err
}

// logged gives each request an id, and logs and counts the request when it ends.
func (a *App) logged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, current := request.Begin(r.Context(), a.proxies.Client(r))
		r = r.WithContext(ctx)
		w.Header().Set("X-Request-Id", string(current.ID))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.ContentLength != 0 { // net/http keeps reading a body that the handler left unread
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTime))
		}

		began := time.Now()
		status := httpsnoop.CaptureMetrics(next, w, r).Code

		// Without the query, which may hold a signature or an operation's variables.
		pattern, method, path := r.Pattern, text.Prefix(r.Method, 20), text.Prefix(r.URL.Path, 200)
		current.WhenEnded(func() {
			a.metrics.Request(pattern, status)
			level := slog.LevelInfo
			if !a.config.LogRequests || slices.Contains(probes, path) {
				level = slog.LevelDebug
			}
			if a.config.Log.Enabled(ctx, level) {
				a.config.Log.LogAttrs(ctx, level, "request", append([]slog.Attr{
					slog.String("method", method), slog.String("path", path),
					slog.Int("status", status), slog.Float64("ms", float64(time.Since(began).Microseconds())/1000),
					slog.String("address", current.Address.String()),
				}, current.Notes()...)...)
			}
		})
	})
}

// withWriteDeadline disconnects a client that does not read a page.
func withWriteDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTime))
		next.ServeHTTP(w, r)
	})
}

// withFirstByteTimeout cancels a request whose response has not begun in time. A download sends no token, so nothing
// else limits its wait for a database that hangs.
func withFirstByteTimeout(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		late := time.AfterFunc(auth.CheckTimeout, cancel)
		defer late.Stop()
		next.ServeHTTP(httpsnoop.Wrap(w, httpsnoop.Hooks{Write: func(write httpsnoop.WriteFunc) httpsnoop.WriteFunc {
			return func(p []byte) (int, error) {
				late.Stop()
				return write(p)
			}
		}}), r.WithContext(ctx))
	})
}
