package app

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/auth"
)

// The timeouts of the checks. A probe gives up after a few seconds at most, and a Redis outage must not make it time
// out.
const (
	postgresCheckTimeout = 2 * time.Second
	redisCheckTimeout    = 300 * time.Millisecond
)

// addHealthRoutes adds the routes that every process serves. /readyz fails once stopping is done.
func (a *App) addHealthRoutes(mux *http.ServeMux, stopping context.Context, needsRedis bool) { //nolint:revive // the context is a signal
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if stopping.Err() != nil {
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
			return
		}
		switch postgres, redis := a.checkPostgres(r.Context()), a.checkRedis(r.Context()); {
		case postgres != nil:
			http.Error(w, postgres.Error(), http.StatusServiceUnavailable)
		case redis != nil && needsRedis:
			http.Error(w, redis.Error(), http.StatusServiceUnavailable)
		case redis != nil:
			_, _ = fmt.Fprintf(w, "ok, but %v, so jobs wait\n", redis)
		default:
			_, _ = fmt.Fprintln(w, "ok")
		}
	})
	mux.Handle("GET /metrics", a.forOperator(a.metrics.Handler()))
}

// Anyone can read the checks' errors, so they include no address.

func (a *App) checkPostgres(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, postgresCheckTimeout)
	defer cancel()
	var readOnly string
	switch err := a.db.QueryRowContext(ctx, "SHOW transaction_read_only").Scan(&readOnly); {
	case err != nil:
		return errors.New("cannot reach PostgreSQL")
	case readOnly == "on":
		return errors.New("PostgreSQL is read-only")
	}
	return nil
}

func (a *App) checkRedis(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, redisCheckTimeout)
	defer cancel()
	// Check with a write, because a replica or a full Redis answers a ping but accepts no job.
	if a.redisClient.Set(ctx, a.name+":probe", "", time.Minute).Err() != nil {
		return errors.New("cannot use Redis")
	}
	return nil
}

// forOperator requires the metrics token, which can be checked without the database. If none is set, it requires an
// admin's token.
func (a *App) forOperator(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var err error
		given := r.Header.Get("Authorization")
		if a.config.MetricsToken == "" {
			_, err = auth.Person(a.gate.Identify(r.Context(), given), auth.Admin)
		} else if subtle.ConstantTimeCompare([]byte(strings.TrimPrefix(given, "Bearer ")), []byte(a.config.MetricsToken)) != 1 {
			err = fault.Unauthenticated(`this needs the server's --metrics-token; send the header "Authorization: Bearer <token>"`)
		}
		if err != nil {
			fault.From(err).Write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// probes are the paths that monitoring polls constantly, so they are logged only at debug level.
var probes = []string{"/healthz", "/readyz", "/metrics"}
