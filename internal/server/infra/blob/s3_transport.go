package blob

import (
	"context"
	"net"
	"net/http"
	"time"
)

// newTransport returns a transport on which nothing waits for longer than stall, however long a whole request takes.
func newTransport(stall time.Duration) *http.Transport {
	dialer := &net.Dialer{Timeout: stall / 3}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, stall}, nil
		},
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     stall * 2 / 3,
		DisableCompression:  true,
	}
}

// watchedConn fails a read or a write when nothing has moved either way for a while.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Read(p)
}

// Write also puts off the deadline of the read that already waits for the reply.
func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}
