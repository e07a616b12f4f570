package graph

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/graph/generated"
	"github.com/errand/errand/graph/limit"
	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/memlimit"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/webhook/notify"
)

// Config holds the API's dependencies and settings.
type Config struct {
	Accounts *account.Service
	Tasks    *task.Service
	Events   *eventlog.Log
	Webhooks *notify.Service
	Rules    *policy.Service
	Audit    audit.Log
	Gate     *auth.Gate
	Memory   *memlimit.Pool
	Observer transport.Observer
	// PublicURL is the base of the URLs that the API returns. If it is empty, each request's own origin is used.
	PublicURL string
	// CookieName names the cookie in which the console keeps its sign-in.
	CookieName string
	// AllowedOrigins are the origins of other front ends, whose pages may also use the cookie.
	AllowedOrigins  []string
	HasSingleSignOn bool
	Log             *slog.Logger
}

// schema is the schema as served. It omits gqlgen's @defer, because the transports send a query's result in one piece.
var schema = sync.OnceValue(func() *ast.Schema {
	served := *generated.NewExecutableSchema(generated.Config{}).Schema()
	served.Directives = maps.Clone(served.Directives)
	delete(served.Directives, "defer")
	return &served
})

// NewHandler returns the handler of /graphql.
func NewHandler(config Config) *transport.Handler {
	s := &services{
		accounts: config.Accounts, tasks: config.Tasks, events: config.Events, webhooks: config.Webhooks, rules: config.Rules,
		audit: config.Audit, hasSingleSignOn: config.HasSingleSignOn,
		links: &model.Links{Accounts: config.Accounts, Tasks: config.Tasks},
	}
	present := presenter(config.Log)

	exec := executor.New(generated.NewExecutableSchema(generated.Config{Schema: schema(), Resolvers: root{s}}))
	exec.SetRecoverFunc(func(_ context.Context, cause any) error { return fmt.Errorf("panic: %v\n%s", cause, debug.Stack()) })
	exec.Use(extension.Introspection{})
	exec.Use(strictVariables{})
	limited := limit.Install(exec, present)
	exec.AroundOperations(func(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
		return next(s.readEventCursorFirst(ctx))
	})
	exec.AroundResponses(func(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
		return next(loader.NewResponse(ctx))
	})
	exec.AroundRootFields(func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
		return next(auth.Fork(ctx))
	})

	return transport.NewHandler(transport.Config{
		Executor: limited, Present: present, Gate: config.Gate, Memory: config.Memory, Observer: config.Observer, Uploads: config.Tasks,
		PublicURL: config.PublicURL, CookieName: config.CookieName, AllowedOrigins: config.AllowedOrigins,
		PersonalFields: []string{"tokens"},
	})
}
