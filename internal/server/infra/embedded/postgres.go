package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// PostgresOptions adjusts StartPostgres. The zero value is the default.
type PostgresOptions struct {
	// BinDir is the only folder to take postgres and initdb from. It defaults
	// to ERRAND_POSTGRES_BIN; without either, installations are searched for.
	BinDir string
	// Mirror is the Maven repository to download from when none is found. It
	// defaults to ERRAND_POSTGRES_MIRROR, and then to Maven Central.
	Mirror string
	// CacheDir keeps that download. It defaults to the user's cache folder.
	CacheDir string
	// Settings are server settings by name, such as "max_connections".
	Settings map[string]string
	// Progress gets a line before each step that may take a while.
	Progress io.Writer

	// noDownload forbids the download.
	noDownload bool

	// These depend on the machine, so tests replace them.
	installed func() []binaries
	freePort  func(context.Context) (string, error)
	release   release
}

func (o PostgresOptions) withDefaults() PostgresOptions {
	o.BinDir = cmp.Or(o.BinDir, os.Getenv("ERRAND_POSTGRES_BIN"))
	o.Mirror = cmp.Or(o.Mirror, os.Getenv("ERRAND_POSTGRES_MIRROR"), defaultMirror)
	o.release = cmp.Or(o.release, pinnedRelease())
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	if o.freePort == nil {
		o.freePort = freePort
	}
	if o.installed == nil {
		o.installed = installedBinaries
	}
	return o
}

// Postgres is a running PostgreSQL server. Its methods are safe for concurrent use.
type Postgres struct {
	url      string
	stop     func() error
	stopping atomic.Bool
	done     chan struct{}
	err      error // written once, before done is closed
}

// StartPostgres starts the cluster under dataDir/postgres, creating it the
// first time, and returns once it accepts connections. Existing data is never
// wiped or upgraded. ctx bounds the start alone: the server runs until Stop.
func StartPostgres(ctx context.Context, dataDir string, opts PostgresOptions) (_ *Postgres, err error) {
	if dataDir, err = openDataDir(dataDir); err != nil {
		return nil, err
	}
	c := &cluster{dir: filepath.Join(dataDir, PostgresFolder), opts: opts.withDefaults()}
	if err := makeDir(c.dir, dirMode()); err != nil {
		return nil, unusableDir(err)
	}
	unlock, err := lockDir(c.dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			unlock()
			err = cmp.Or(ctx.Err(), err) // After a cancellation, report that instead of the interrupted step's advice.
		}
	}()
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	password, err := c.password(ctx)
	if err != nil {
		return nil, err
	}
	s, err := c.launch(ctx)
	if err != nil {
		return nil, err
	}

	p := &Postgres{url: postgresURL(s.port, password), done: make(chan struct{})}
	p.stop = sync.OnceValue(func() error { return c.stop(s.child) })
	go func() {
		<-s.done
		if s.err != nil || !p.stopping.Load() {
			p.err = fmt.Errorf("PostgreSQL ended unexpectedly (%w); see %q, then start Errand again", cmp.Or(s.err, errShutDown), c.logPath())
		}
		unlock()
		close(p.done)
	}()
	return p, nil
}

var errShutDown = errors.New("something else shut it down")

func postgresURL(port, password string) string {
	u := url.URL{
		Scheme: "postgres",
		User:   url.UserPassword(clusterName, password),
		Host:   net.JoinHostPort(loopback, port),
		Path:   clusterName,
		// With SCRAM alone, a stranger who takes over the port learns no password.
		RawQuery: "sslmode=disable&require_auth=scram-sha-256",
	}
	return u.String()
}

// URL returns the pgx URL of the errand database, with its password.
func (p *Postgres) URL() string { return p.url }

// Stop shuts the server down and waits for it. It may be called repeatedly, and after the server has died, which only
// Err reports.
func (p *Postgres) Stop() error {
	p.stopping.Store(true)
	err := p.stop()
	<-p.done
	return err
}

// Done is closed once the server has ended, for whatever reason.
func (p *Postgres) Done() <-chan struct{} { return p.done }

// Err says why the server died. It is nil while it runs and after a clean Stop.
func (p *Postgres) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}
