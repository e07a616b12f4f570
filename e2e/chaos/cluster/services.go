//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/server/infra/embedded"
)

// service is where PostgreSQL or Redis listens now. Each start takes a new port, which the proxies hide.
type service struct {
	first url.URL
	addr  atomic.Value
}

func (s *service) moveTo(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil {
		return err
	}
	if s.first.Host == "" {
		s.first = *u
	}
	s.addr.Store(u.Host)
	return nil
}

func (s *service) target() string {
	addr, _ := s.addr.Load().(string)
	return addr
}

// at returns the service's URL at another address.
func (s *service) at(addr string) string {
	u := s.first
	u.Host = addr
	return u.String()
}

// Postgres is the cluster's database, with fsync on. Only one caller at a time may restart it.
type Postgres struct {
	service
	dir    string
	server *embedded.Postgres
}

func (p *Postgres) start(ctx context.Context) error {
	server, err := embedded.StartPostgres(ctx, p.dir, embedded.PostgresOptions{
		// The connections of a process that was killed or disconnected may stay open for a moment.
		Settings: map[string]string{"fsync": "on", "synchronous_commit": "on", "max_connections": "200"},
	})
	if err != nil {
		return err
	}
	p.server = server
	return p.moveTo(server.URL())
}

// Restart shuts PostgreSQL down cleanly, and starts it again after a while.
func (p *Postgres) Restart(ctx context.Context, down time.Duration) error {
	if err := p.server.Stop(); err != nil {
		return err
	}
	return p.comeBack(ctx, down)
}

// Crash ends PostgreSQL with no checkpoint, so that it must recover from its log, and starts it again after a while.
func (p *Postgres) Crash(ctx context.Context, down time.Duration) error {
	raw, err := os.ReadFile(filepath.Join(p.dir, "postgres", "data", "postmaster.pid"))
	if err != nil {
		return err
	}
	line, _, _ := strings.Cut(string(raw), "\n")
	pid, err := strconv.Atoi(line)
	if err != nil || pid <= 1 {
		return fmt.Errorf("postmaster.pid begins with %q, which is no process", line)
	}
	if err := syscall.Kill(pid, syscall.SIGQUIT); err != nil {
		return err
	}
	<-p.server.Done()
	if err := p.comeBack(ctx, down); err != nil {
		return err
	}
	log, err := os.ReadFile(filepath.Join(p.dir, "postgres", "postgres.log"))
	if err == nil && !strings.Contains(string(log), "automatic recovery in progress") {
		return errors.New("PostgreSQL had nothing to recover from after its crash")
	}
	return err
}

func (p *Postgres) comeBack(ctx context.Context, down time.Duration) error {
	p.addr.Store("")
	Pause(ctx, down)
	return p.start(context.WithoutCancel(ctx))
}

// Redis is the cluster's Redis. Only one caller at a time may wipe or stop it.
type Redis struct {
	service
	program string
	server  *embedded.Redis
}

func (r *Redis) start(ctx context.Context) (err error) {
	var server *embedded.Redis
	if r.program == "" {
		server, err = embedded.StartRedis()
	} else {
		server, err = embedded.StartRedisServer(ctx, r.program)
	}
	if err != nil {
		return err
	}
	r.server = server
	// Each start generates a new password, but the processes know only the first one.
	if password, again := r.first.User.Password(); again {
		if err := r.do(ctx, server.URL(), "CONFIG", "SET", "requirepass", password); err != nil {
			return err
		}
	}
	return r.moveTo(server.URL())
}

func (r *Redis) do(ctx context.Context, rawURL string, command ...any) error {
	options, err := redis.ParseURL(rawURL)
	if err != nil {
		return err
	}
	options.ReadTimeout = time.Minute
	client := redis.NewClient(options)
	defer client.Close()
	return client.Do(context.WithoutCancel(ctx), command...).Err()
}

// IsReal reports whether it is a redis-server. The other kind runs inside this process, and cannot be restarted.
func (r *Redis) IsReal() bool { return r.program != "" }

// Wipe deletes every key.
func (r *Redis) Wipe(ctx context.Context) error { return r.do(ctx, r.at(r.target()), "FLUSHALL") }

// Restart kills Redis, and starts an empty one after a while.
func (r *Redis) Restart(ctx context.Context, down time.Duration) error {
	r.addr.Store("")
	r.server.Stop()
	Pause(ctx, down)
	return r.start(context.WithoutCancel(ctx))
}
