package db

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/singleflight"
)

const (
	// probeAfter is how long a connection waits for an answer before PostgreSQL is probed, and the time between probes.
	probeAfter   = 3 * time.Second
	probeTimeout = 7 * time.Second
)

// hangDetector closes the connections that wait for a PostgreSQL which has stopped answering, while its host still
// acknowledges packets. A deadline would also end a long migration or a wait for a lock. So when an answer is slow,
// it tries a new connection, and gives up only if that gets no answer either.
type hangDetector struct {
	config *pgconn.Config
	probes singleflight.Group
}

func newHangDetector(config *pgconn.Config) *hangDetector {
	config.ConnectTimeout = 0 // probeTimeout applies
	return &hangDetector{config: config}
}

func (d *hangDetector) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := d.config.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, detector: d}, nil
}

// hangs reports whether PostgreSQL leaves a new connection unanswered. A refusal, such as "too many clients", is an answer.
func (d *hangDetector) hangs() bool {
	timedOut, _, _ := d.probes.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		conn, err := pgconn.ConnectConfig(ctx, d.config)
		if err == nil {
			defer conn.Close(ctx)
			err = conn.Ping(ctx) // A pooler accepts a connection without asking PostgreSQL.
		}
		return err != nil && ctx.Err() != nil, nil
	})
	return timedOut == true
}

// watchedConn is a connection whose reads end when PostgreSQL hangs.
type watchedConn struct {
	net.Conn
	detector *hangDetector
	// reads counts the reads that have returned.
	reads atomic.Uint64
}

func (c *watchedConn) Read(p []byte) (int, error) {
	read := c.reads.Load()
	defer time.AfterFunc(probeAfter, func() { c.watch(read) }).Stop()
	defer c.reads.Add(1)
	return c.Conn.Read(p)
}

// watch probes PostgreSQL for as long as a read is waiting.
func (c *watchedConn) watch(read uint64) {
	for c.reads.Load() == read {
		if c.detector.hangs() && c.reads.Load() == read {
			_ = c.Close()
			return
		}
		time.Sleep(probeAfter)
	}
}
