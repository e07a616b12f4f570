// Package app assembles the server. The commands and the tests both start it through this package.
package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/app/metrics"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/memlimit"
	"github.com/errand/errand/internal/server/infra/ratelimit"
	"github.com/errand/errand/internal/server/infra/request"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/server/sso"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/webhook/botcall"
	"github.com/errand/errand/internal/server/webhook/notify"
	"github.com/errand/errand/internal/server/webhook/safehttp"
	"github.com/errand/errand/migrations"
)

// App is one process of an installation. It can Serve, Work, or both.
type App struct {
	Accounts *account.Service

	config Config
	db     *db.DB
	// name distinguishes this installation's queue and channel from those of others in the same Redis.
	name  string
	redis *redis.Options
	// redisClient is for everything but the workers, whose client has its own hooks.
	redisClient  *redis.Client
	files        *blob.Store
	bus          *wake.Bus
	events       *eventlog.Log
	audit        audit.Log
	singleSignOn *sso.Handler
	jobs         *job.Outbox
	tasks        *task.Service
	outbound     *safehttp.Client
	webhooks     *notify.Service
	calls        *botcall.Caller
	gate         *auth.Gate
	rate         *ratelimit.Limiter
	memory       *memlimit.Pool
	proxies      request.Proxies
	metrics      *metrics.Metrics

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Migrate brings a database up to date, and returns the names of the migrations that it ran.
func Migrate(ctx context.Context, databaseURL string) (applied []string, err error) {
	config, err := Config{DatabaseURL: databaseURL}.complete()
	if err != nil {
		return nil, err
	}
	database, err := db.Open(ctx, config.DatabaseURL, config.Clock)
	if err != nil {
		return nil, err
	}
	defer database.Close()
	return database.Migrate(ctx, migrations.Files)
}

// Open connects to the database and migrates it. ctx applies only to opening; call Close to end the app.
func Open(ctx context.Context, config Config) (*App, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	a := &App{config: config, bus: wake.NewBus(), rate: ratelimit.New(config.RateLimit, config.Clock), memory: memlimit.NewPool()}
	minHeap()
	a.bus.LogTo(config.Log)
	if a.proxies, err = request.TrustProxies(config.TrustedProxies); err != nil {
		return nil, err
	}
	if a.db, err = db.Open(ctx, config.DatabaseURL, config.Clock); err != nil {
		return nil, err
	}
	if config.QueryHook != nil {
		a.db.Observe(config.QueryHook)
	}
	if err := a.assemble(ctx); err != nil {
		_ = a.db.Close()
		return nil, err
	}

	ctx, a.stop = context.WithCancel(context.WithoutCancel(ctx))
	if a.redis != nil {
		a.background.Go(func() { a.events.Run(ctx) })
		a.redisClient = redis.NewClient(new(*a.redis)) // a copy of the options, which go-redis changes
		a.background.Go(func() { a.bus.Run(ctx, a.redisClient, a.name) })
	}
	return a, nil
}

func (a *App) assemble(ctx context.Context) (err error) {
	if _, err := a.db.Migrate(ctx, migrations.Files); err != nil {
		return err
	}
	key, err := a.loadInstallation(ctx)
	if err != nil {
		return err
	}
	if a.files, err = a.config.openFiles(ctx); err != nil {
		return err
	}
	if a.config.RedisURL != "" {
		if a.redis, err = redisOptions(ctx, a.config.RedisURL, a.config.Log); err != nil {
			return err
		}
	}
	a.events = eventlog.NewLog(a.db, a.bus, a.config.Log)
	a.audit = audit.Log{DB: a.db, Events: a.events}
	a.jobs = job.NewOutbox(a.db, a.bus)
	a.Accounts = account.NewService(a.db, a.events, key, a.config.Outbound)
	a.tasks = task.NewService(a.db, a.events, a.jobs, a.files, a.Accounts, key)

	a.outbound = safehttp.NewClient(a.config.Outbound, a.config.Clock)
	serverURL := cmp.Or(a.config.PublicURL, a.config.LocalURL)
	a.calls = botcall.NewCaller(botcall.Config{
		DB: a.db, Jobs: a.jobs, Accounts: a.Accounts, Client: a.outbound, Tasks: a.tasks.Calls(), ServerURL: serverURL,
	})
	a.webhooks = &notify.Service{
		DB: a.db, Events: a.events, Jobs: a.jobs, Tasks: a.tasks, Client: a.outbound, Key: key.For(auth.WebhookSecrets), ServerURL: serverURL,
		Accounts: a.Accounts, Audit: a.audit, Log: a.config.Log,
	}
	a.singleSignOn = &sso.Handler{
		Config: a.config.SSO, Accounts: a.Accounts, Key: key.For("single sign-on"),
		CookieName: a.name + "-sso", PublicURL: a.config.PublicURL, Clock: a.config.Clock, Log: a.config.Log,
	}
	a.events.Listener = a.webhooks.Wake

	a.gate = auth.NewGate(a.Accounts, a.tasks, a.rate, a.config.Log)
	a.metrics = metrics.New(metrics.Sources{
		DB: a.db, Jobs: a.jobs, Tasks: a.tasks, Memory: a.memory, CheckPostgres: a.checkPostgres, CheckRedis: a.checkRedis,
	})
	return nil
}

// loadInstallation reads the settings that the first process to start stored for all, and returns the signing key.
func (a *App) loadInstallation(ctx context.Context) (auth.Key, error) {
	var (
		installationID id.ID
		storedKey      string
	)
	err := a.db.NewRaw(`
		INSERT INTO installation (id, secret_key) VALUES (?, ?)
		ON CONFLICT (only_row) DO UPDATE SET only_row = true
		RETURNING id, secret_key`, id.New(id.Installation), rand.Text()+rand.Text()).Scan(ctx, &installationID, &storedKey)
	a.name = "errand-" + installationID.Suffix()
	return auth.Key(cmp.Or(a.config.SecretKey, storedKey)), err
}

// Close ends the app, after Serve and Work have returned.
func (a *App) Close() {
	a.stop()
	a.background.Wait()
	if a.redisClient != nil {
		_ = a.redisClient.Close()
	}
	a.outbound.Close()
	_ = a.db.Close()
}
