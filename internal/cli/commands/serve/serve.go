// Package serve has the commands that run Errand itself: up, demo, serve, worker, migrate and runner.
package serve

import (
	"net"
	"strconv"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/server/app"
)

// NewServe returns the "errand serve" command.
func NewServe() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Serve the API, as one part of a deployment", Args: cmdutil.ArgCount(0, 0)}
	addListenFlag(cmd)
	cfg := addAppFlags(cmd)
	addAPIFlags(cmd, cfg)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := completeExternalConfig(cmd, cfg); err != nil {
			return err
		}
		listener, err := app.Listen(cmdutil.FlagValue(cmd, "listen"))
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		a, err := app.Open(cmd.Context(), *cfg)
		if err != nil {
			return err
		}
		defer a.Close()
		cfg.Log.Info("serving", "url", localURL(listener))
		return a.Serve(cmd.Context(), listener)
	}
	return cmd
}

// NewWorker returns the "errand worker" command.
func NewWorker() *cobra.Command {
	cmd := &cobra.Command{Use: "worker", Short: "Run background jobs, as one part of a deployment", Args: cmdutil.ArgCount(0, 0)}
	listen := cmd.Flags().String("listen", "", "the `address` for /healthz, /readyz and /metrics (default: none)")
	cmdutil.ScopeVariables(cmd.Flags(), "worker", "listen") // A server on the same machine uses ERRAND_LISTEN.
	cfg := addAppFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := completeExternalConfig(cmd, cfg); err != nil {
			return err
		}
		a, err := app.Open(cmd.Context(), *cfg)
		if err != nil {
			return err
		}
		defer a.Close()
		parts, ctx := errgroup.WithContext(cmd.Context())
		if *listen == "" {
			cfg.Log.Info("working")
		} else {
			listener, err := app.Listen(*listen)
			if err != nil {
				return err
			}
			cfg.Log.Info("working", "url", localURL(listener))
			parts.Go(func() error { return a.ServeHealth(ctx, listener) })
		}
		parts.Go(func() error { return a.Work(ctx) })
		return parts.Wait()
	}
	return cmd
}

// NewMigrate returns the "errand migrate" command.
func NewMigrate() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "migrate",
		Short: "Bring the database's schema up to date",
		Long:  "Applies the migrations that the database lacks. The servers also do so when they start.",
		Args:  cmdutil.ArgCount(0, 0),
	})
	databaseURL := cmd.Flags().String("database-url", "", "the `URL` of PostgreSQL")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *databaseURL == "" {
			return errNoDatabase
		}
		applied, err := app.Migrate(cmd.Context(), *databaseURL)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, map[string][]string{"applied": append([]string{}, applied...)}, func(p *term.Printer) {
			for _, name := range applied {
				p.Linef("Applied %s.", name)
			}
			p.Linef("The database is up to date.")
		})
	}
	return cmd
}

var errNoDatabase = cmdutil.UsageErrorf("there is no database; set DATABASE_URL, or pass --database-url")

func addListenFlag(cmd *cobra.Command) {
	cmd.Flags().String("listen", cmdutil.DefaultListen, "the `address` to listen on")
}

func addAppFlags(cmd *cobra.Command) *app.Config {
	cfg, flags := &app.Config{}, cmd.Flags()
	cmdutil.AddDataDirFlag(cmd, "the folder that keeps the server's data")
	flags.StringVar(&cfg.DatabaseURL, "database-url", "", "the `URL` of PostgreSQL")
	flags.StringVar(&cfg.RedisURL, "redis-url", "", "the `URL` of Redis")
	flags.StringVar(&cfg.FilesDir, "files-dir", "", "the `folder` of uploaded files, the same for every server (default: files, in the data folder)")
	flags.StringVar(&cfg.FilesURL, "files-url", "", "the `URL` of an S3 bucket for uploaded files, in place of a folder")
	flags.StringVar(&cfg.PublicURL, "public-url", "", "the `URL` at which people reach the server, for links")
	flags.StringVar(&cfg.SecretKey, "secret-key", "", "the key that signs sign-ins and links, and encrypts secrets (default: one kept in the database)")
	flags.BoolVar(&cfg.Outbound.AllowPrivate, "allow-private-urls", cmd.Name() == "up", "let webhooks and bots' endpoints be on loopback or a private network")
	cmdutil.DurationFlagVar(cmd, &cfg.EventRetention, "event-retention", 0, "how long events are kept (default 30d)")
	flags.StringVar(&cfg.MetricsToken, "metrics-token", "", "the `token` that opens /metrics (default: any admin's)")
	addLogFlags(cmd)
	return cfg
}

// addAPIFlags adds the settings of a process that serves the API.
func addAPIFlags(cmd *cobra.Command, cfg *app.Config) {
	flags := cmd.Flags()
	flags.StringSliceVar(&cfg.AllowedOrigins, "allowed-origins", nil, "the `origins` of other front ends, whose pages may call the API as whoever is signed in")
	flags.StringSliceVar(&cfg.TrustedProxies, "trusted-proxies", nil, "the `addresses` or ranges of proxies whose X-Forwarded-For is believed")
	cmdutil.NumberFlagVar(cmd, &cfg.RateLimit, "rate-limit", app.DefaultRateLimit, "the `requests` a second that one token may make, over all servers; 0 for no limit")
	cmdutil.NumberFlagVar(cmd, &cfg.MaxConnections, "max-connections", 0, "the `connections` that this server holds at once (default 20,000, or what its limits on memory and files allow)")
	cmdutil.DurationFlagVar(cmd, &cfg.ShutdownDelay, "shutdown-delay", 0, "how long to go on answering after /readyz has begun to fail")
	flags.BoolVar(&cfg.LogRequests, "log-requests", cmd.Name() == "serve", "log each request at the level info, and not debug")
	flags.StringVar(&cfg.SSO.Issuer, "oidc-issuer", "", "the `URL` of an OpenID Connect provider, for single sign-on")
	flags.StringVar(&cfg.SSO.ClientID, "oidc-client-id", "", "the `id` under which the provider knows this server")
	flags.StringVar(&cfg.SSO.ClientSecret, "oidc-client-secret", "", "the `secret` that goes with that id")
	flags.StringSliceVar(&cfg.SSO.Domains, "oidc-domain", nil, "the only `domains` whose addresses may sign in, and join")
	flags.StringSliceVar(&cfg.SSO.Groups, "oidc-group", nil, "the only `groups` whose people may sign in, and join")
	flags.StringVar(&cfg.SSO.Role, "oidc-role", "viewer", "the `role` of someone who joins: viewer, member or admin")
	flags.StringVar(&cfg.SSO.Workspace, "oidc-workspace", "", "the `slug` of the workspace that they sign in to (default: the oldest)")
}

// completeConfig fills in the defaults for the flags of addAppFlags, and sets up the logger and the memory limit.
func completeConfig(cmd *cobra.Command, cfg *app.Config) (err error) {
	if cfg.FilesDir == "" && cfg.FilesURL == "" {
		dir, err := cmdutil.DataDirOf(cmd)
		if err != nil {
			return err
		}
		cfg.FilesDir = dir.Path(cmdutil.FilesFolder)
	}
	_, _ = memlimit.Set() // Uses the container's limit, so that the garbage collector runs before the process is killed.
	cfg.Log, err = loggerOf(cmd)
	return err
}

// completeExternalConfig is like completeConfig, for a process that needs an external PostgreSQL and Redis.
func completeExternalConfig(cmd *cobra.Command, cfg *app.Config) error {
	if cfg.DatabaseURL == "" {
		return errNoDatabase
	}
	if cfg.RedisURL == "" {
		return cmdutil.UsageErrorf("there is no Redis; set REDIS_URL, or pass --redis-url")
	}
	if err := completeConfig(cmd, cfg); err != nil {
		return err
	}
	if dir, _ := cmdutil.DataDirOf(cmd); cfg.FilesDir == dir.Path(cmdutil.FilesFolder) {
		// Only warn, since in a container the files folder may be the only writable one.
		if err := dir.HideFromGit(cmd.Context()); err != nil {
			cfg.Log.Warn("git may not ignore the data folder", "reason", err)
		}
	}
	return nil
}

// localURL returns the URL at which this machine reaches a listener.
func localURL(listener net.Listener) string {
	if addr, ok := listener.Addr().(*net.TCPAddr); ok && addr.IP.IsUnspecified() {
		return "http://127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	return "http://" + listener.Addr().String()
}
