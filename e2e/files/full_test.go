//go:build unix

package files

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// limitFiles makes the system refuse any write of this process past a file size, which needs no privilege. A test
// that calls it must not be parallel.
func limitFiles(t *testing.T) {
	t.Helper()
	var before syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: before.Max}))
	t.Cleanup(func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) })
}

func (w *world) uploadURL() string {
	w.t.Helper()
	reply := w.agent.Send(http.MethodPost, w.URL+"/mcp",
		http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}},
		strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "deliver_file", "arguments": {"name": "big.bin"}}}`))
	url := reply.Get("..#.result.structuredContent.uploadUrl|0").Str
	require.NotEmpty(w.t, url, reply.Body)
	return url
}

func TestAFullDiskFailsAnUploadThatIsStillBeingSent(t *testing.T) {
	w := newWorld(t)
	limitFiles(t)
	endless := func() io.Reader { return rand.NewChaCha8([32]byte{1}) }

	require.Contains(t, w.deliver("big.bin", endless()).Refused("UNAVAILABLE", ""), "the file store's disk is full")
	require.Contains(t, w.attach(strings.NewReader("fits"), endless()).Refused("UNAVAILABLE", ""), "disk is full")
	reply := w.As("").Send(http.MethodPut, w.uploadURL(), nil, endless())
	require.Equal(t, http.StatusServiceUnavailable, reply.Status, reply.Err)
	require.Contains(t, reply.Body, "disk is full")

	w.await(func() bool { return len(w.inFolder()) == 0 })
	require.Zero(t, w.count("files"))
	require.Equal(t, "fits", get(w.Server, w.delivered("small.txt", "fits"), nil).Body)
}

func TestASenderWhoReadsOnlyAfterSendingHearsOfAFullDisk(t *testing.T) {
	w := newWorld(t)
	limitFiles(t)
	const size = 32 << 20
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(w.URL, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: errand\r\nContent-Length: %d\r\n\r\n", w.pathOf(w.uploadURL()), size)
	require.NoError(t, err)
	_, err = conn.Write(make([]byte, size))
	require.NoError(t, err)

	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	message, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Contains(t, string(message), "disk is full")
}
