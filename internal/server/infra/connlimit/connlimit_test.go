package connlimit_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/connlimit"
)

// server holds two connections. Its answers never end.
type server struct {
	*httptest.Server
	t      *testing.T
	closed chan struct{}
}

func start(t *testing.T) server {
	t.Helper()
	s := server{t: t, closed: make(chan struct{}, 10)}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	limited := connlimit.New(s.Listener, 2)
	s.Listener = limited
	s.Config.ConnState = func(c net.Conn, state http.ConnState) {
		if limited.ConnState(c, state); state == http.StateClosed {
			s.closed <- struct{}{}
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s server) dial() net.Conn {
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", s.Listener.Addr().String())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (s server) request(wantStatus string) net.Conn {
	conn := s.dial()
	_, err := io.WriteString(conn, "GET / HTTP/1.1\r\nHost: errand\r\n\r\n")
	require.NoError(s.t, err)
	status, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(s.t, err)
	require.Contains(s.t, status, wantStatus)
	return conn
}

func TestAFullServerRefusesUntilAConnectionEnds(t *testing.T) {
	s := start(t)
	first := s.request("200")
	s.request("200")
	s.request("503")

	require.NoError(t, first.Close())
	<-s.closed
	s.request("200")
	s.request("503")
}

func TestSilentConnectionsKeepNobodyOut(t *testing.T) {
	s := start(t)
	silent := []net.Conn{s.dial(), s.dial()}
	s.request("200")
	s.request("200")
	for _, conn := range silent {
		_, err := conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
	}
}
