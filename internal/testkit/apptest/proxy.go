package apptest

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// Proxy is a TCP proxy in front of one of the test's services, with which the test can simulate an outage.
type Proxy struct {
	mu    sync.Mutex // guards cut and conns
	cut   bool
	conns []net.Conn
}

// ToPostgres is an Option that puts the proxy between the server and its database.
func (p *Proxy) ToPostgres(s *Server) {
	config, err := pgconn.ParseConfig(s.Config.DatabaseURL)
	require.NoError(s.t, err)
	network, addr := pgconn.NetworkAddress(config.Host, config.Port)
	s.Config.DatabaseURL = (&url.URL{
		Scheme: "postgres", User: url.UserPassword(config.User, config.Password),
		Host: p.listen(s.t, network, addr), Path: config.Database, RawQuery: "sslmode=disable",
	}).String()
}

// ToRedis is an Option that puts the proxy between the server and its Redis.
func (p *Proxy) ToRedis(s *Server) {
	u, err := url.Parse(s.Config.RedisURL)
	require.NoError(s.t, err)
	u.Host = p.listen(s.t, "tcp", u.Host)
	s.Config.RedisURL = u.String()
}

// Cut closes every connection, and each new one until Reconnect.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.cut, p.conns = true, nil
}

// Reconnect lets new connections through again.
func (p *Proxy) Reconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = false
}

func (p *Proxy) listen(t testing.TB, network, target string) (addr string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			p.forward(near, network, target)
		}
	}()
	return listener.Addr().String()
}

func (p *Proxy) forward(near net.Conn, network, target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cut {
		_ = near.Close()
		return
	}
	far, err := net.Dial(network, target) //nolint:noctx // it must outlast the test's context, for the cleanups
	if err != nil {
		_ = near.Close()
		return
	}
	p.conns = append(p.conns, near, far)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pass(near, far)
	go pass(far, near)
}
