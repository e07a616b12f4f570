package blob

import (
	"context"
	"net"
	"net/http"
	"time"
)

// newTransport returns a transport that fails after stall without progress, however long a whole request takes.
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

// watchedConn fails a read or a write when no data has moved in either direction for a while.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Read(p)
}

// Write also extends the deadline of the read that is already waiting for the reply.
func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}
