package files

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// dial sends the start of a request to a handler with a short stall timeout.
func dial(t *testing.T, header string, serve func(*response, *http.Request)) net.Conn {
	t.Helper()
	server := httptest.NewServer(withStallTimeout(100*time.Millisecond, serve))
	t.Cleanup(server.Close)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: errand\r\n%s\r\n", header)
	require.NoError(t, err)
	return conn
}

func TestAReaderWhoStallsIsDisconnected(t *testing.T) {
	failed := make(chan error, 1)
	dial(t, "", func(w *response, _ *http.Request) {
		var err error
		for chunk := make([]byte, 1<<20); err == nil; {
			_, err = w.Write(chunk)
		}
		failed <- err
	})
	require.ErrorIs(t, <-failed, os.ErrDeadlineExceeded)
}

func TestASenderWhoStallsIsDisconnected(t *testing.T) {
	conn := dial(t, "Content-Length: 10\r\n", func(w *response, _ *http.Request) { _, _ = io.WriteString(w, "a file") })
	_, err := io.Copy(io.Discard, conn)
	require.NoError(t, err)
}
