package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// stack runs the server, the workers and optionally a runner in one process, for "up" and "demo".
type stack struct {
	listen   string
	dir      cmdutil.DataDir
	config   app.Config     // if DatabaseURL or RedisURL is empty, an embedded one is started
	runner   *runner.Config // nil to run no agent
	bot      string         // the name or id of the runner's bot, which is created if need be
	progress io.Writer      // receives messages about slow startup steps

	// These are set before run calls its callback.
	admin      *client.Client
	publicURL  string
	signInLink string
	projects   []string
	checks     []string // a description of each project's checks
	sandbox    sandbox.Status

	fail  context.CancelCauseFunc
	stops []func()
}

// run starts the components, calls use, and stops them in reverse order. If a component fails, the context passed to
// use is canceled and run returns that error. Canceling ctx is not an error.
func (s *stack) run(ctx context.Context, use func(context.Context) error) error {
	alive, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s.fail = fail
	defer func() {
		for _, stop := range slices.Backward(s.stops) {
			stop()
		}
	}()
	err := s.start(alive)
	if err == nil {
		err = use(alive)
	}
	switch {
	case ctx.Err() != nil:
		return nil
	case alive.Err() != nil:
		return context.Cause(alive)
	}
	return err
}

func (s *stack) start(ctx context.Context) error {
	listener, err := app.Listen(s.listen)
	if err != nil {
		return err
	}
	s.onStop(func() { _ = listener.Close() })
	unlock, err := embedded.Lock(string(s.dir))
	if err != nil {
		return err
	}
	s.onStop(unlock)
	if err := s.dir.HideFromGit(ctx); err != nil {
		return err
	}
	if err := s.startServices(ctx); err != nil {
		return err
	}
	if err := s.startServer(ctx, listener); err != nil {
		return err
	}
	if s.runner != nil {
		return s.startRunner(ctx)
	}
	return nil
}

func (s *stack) startServices(ctx context.Context) error {
	_ = os.Remove(s.dir.Path(cmdutil.DatabaseFile)) // A crash may have left it behind.
	if s.config.DatabaseURL == "" {
		postgres, err := embedded.StartPostgres(ctx, string(s.dir), embedded.PostgresOptions{Progress: s.progress})
		if err != nil {
			return err
		}
		s.onStop(func() {
			_ = os.Remove(s.dir.Path(cmdutil.DatabaseFile))
			if err := postgres.Stop(); err != nil {
				s.config.Log.Error("cannot stop PostgreSQL", "reason", err)
			}
		})
		go func() {
			<-postgres.Done()
			s.fail(cmp.Or(postgres.Err(), errors.New("PostgreSQL was shut down; start Errand again")))
		}()
		s.config.DatabaseURL = postgres.URL()
		if err := s.dir.Write(cmdutil.DatabaseFile, postgres.URL()); err != nil {
			return err
		}
	}
	if s.config.RedisURL == "" {
		redis, err := embedded.StartRedis()
		if err != nil {
			return err
		}
		s.onStop(redis.Stop)
		s.config.RedisURL = redis.URL()
	}
	return nil
}

func (s *stack) startServer(ctx context.Context, listener net.Listener) error {
	s.config.LocalURL = localURL(listener)
	a, err := app.Open(ctx, s.config)
	if err != nil {
		return err
	}
	s.onStop(a.Close)
	s.publicURL = cmp.Or(s.config.PublicURL, s.config.LocalURL)
	if err := s.createAdminAccess(ctx, a, s.config.LocalURL); err != nil {
		return err
	}
	s.background(ctx, a.Work)
	s.background(ctx, func(ctx context.Context) error { return a.Serve(ctx, listener) })
	return nil
}

func (s *stack) startRunner(ctx context.Context) error {
	botID, token, err := s.botToken(ctx)
	if err != nil {
		return err
	}
	cfg := *s.runner
	cfg.Client, cfg.Dir, cfg.Log = s.admin.WithToken(token), s.dir.Path(cmdutil.RunnerFolder), s.config.Log
	cfg.Exclude = []string{string(s.dir)}
	r, err := runner.Open(cfg)
	if err != nil {
		return err
	}
	s.onStop(r.Close)
	s.sandbox, s.projects, s.checks = r.SandboxStatus(), r.ProjectNames(), r.DescribeChecks()
	if err := recordOwner(cfg.Dir, botID, token); err != nil {
		return err
	}
	stopped := make(chan struct{})
	s.background(ctx, func(ctx context.Context) error {
		defer close(stopped)
		// Archiving the bot or revoking its token stops the runner. The server must keep running.
		if err := r.Run(ctx); err != nil {
			cfg.Log.Error("the runner has stopped; start Errand again to bring it back", "reason", err)
		}
		return nil
	})
	// Wait until the runner has announced its projects, so that new tasks are bound to them rather than to the projects of
	// the previous start.
	select {
	case <-r.Online():
	case <-stopped:
	case <-ctx.Done():
	}
	return nil
}

func (s *stack) onStop(stop func()) { s.stops = append(s.stops, stop) }

// background runs a component in a goroutine. It ignores the cancellation of ctx and stops only in its turn, so that
// components started later can still use it while they shut down.
func (s *stack) background(ctx context.Context, part func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := part(ctx); err != nil {
			s.fail(err)
		}
	}()
	s.onStop(func() {
		cancel()
		<-done
	})
}
