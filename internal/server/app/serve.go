package app

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/errand/errand/graph"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/api/mcp"
	"github.com/errand/errand/internal/server/api/trigger"
	"github.com/errand/errand/internal/server/api/webui/console"
	"github.com/errand/errand/internal/server/api/webui/playground"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/sso"
)

// Serve serves HTTP until ctx ends. Requests in progress then finish, and subscribers are told to resume.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	if err := a.requireServices(); err != nil {
		return err
	}
	api := graph.NewHandler(graph.Config{
		Accounts: a.Accounts, Tasks: a.tasks, Events: a.events, Webhooks: a.webhooks, Rules: &policy.Service{DB: a.db, Audit: a.audit},
		Audit: a.audit, HasSingleSignOn: a.config.SSO.Issuer != "",
		Gate: a.gate, Memory: a.memory, Observer: a.metrics,
		CookieName: a.name, PublicURL: a.config.PublicURL, AllowedOrigins: a.config.AllowedOrigins, Log: a.config.Log,
	})
	api.StallTimeout = cmp.Or(a.config.StallTimeout, api.StallTimeout)
	tools := mcp.NewHandler(mcp.Config{
		Accounts: a.Accounts, Tasks: a.tasks, Events: a.events, Gate: a.gate, Memory: a.memory, PublicURL: a.config.PublicURL, Log: a.config.Log,
	})

	mux := http.NewServeMux()
	mux.Handle("/graphql", api)
	mux.Handle("/mcp", tools)
	mux.Handle(files.UploadPattern, files.UploadHandler(a.tasks, a.config.Log))
	mux.Handle(files.Pattern, withFirstByteTimeout(files.Handler(a.tasks, a.config.Log)))
	mux.Handle(files.PatchPattern, withFirstByteTimeout(files.PatchHandler(a.tasks, a.config.Log)))
	mux.Handle(trigger.Pattern, withWriteDeadline(trigger.Handler(a.tasks, a.config.Log)))
	if a.config.SSO.Issuer != "" {
		mux.Handle("GET "+sso.StartPath, withWriteDeadline(a.singleSignOn))
		mux.Handle("GET "+sso.CallbackPath, withWriteDeadline(a.singleSignOn))
	}
	mux.Handle("/playground", withWriteDeadline(playground.Handler()))
	mux.Handle("/playground/", withWriteDeadline(playground.Handler()))
	mux.Handle("/", withWriteDeadline(console.Handler()))
	a.addHealthRoutes(mux, ctx, false)

	// These background loops run until the last request has ended.
	var loops sync.WaitGroup
	defer loops.Wait()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	loops.Go(func() { a.gate.Run(serving) })
	loops.Go(func() { a.tasks.RunHeartbeat(serving) })
	loops.Go(func() { a.rate.Run(serving, a.redisClient, a.name) })

	defer api.Wait()
	return a.serveHTTP(ctx, listener, withCORS(a.config.AllowedOrigins, mux), a.config.ShutdownDelay, func() {
		api.CloseStreams()
		tools.EndWaits()
	})
}

// ServeHealth answers only the health checks and /metrics, for a process that works and does not Serve.
func (a *App) ServeHealth(ctx context.Context, listener net.Listener) error {
	if err := a.requireServices(); err != nil {
		return err
	}
	mux := http.NewServeMux()
	a.addHealthRoutes(mux, ctx, true)
	return a.serveHTTP(ctx, listener, mux, 0, func() {})
}
