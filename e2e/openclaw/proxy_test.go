//go:build interop && (linux || darwin)

package openclaw_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

// proxy returns the URL of a proxy to the gateway that adds headers. cuts is called with each frame, in either
// direction and one at a time, and returns whether to drop it and disconnect.
func (g *gateway) proxy(t *testing.T, header http.Header, cuts func(frame gjson.Result) bool) string {
	t.Helper()
	var mu sync.Mutex
	pass := func(to, from *websocket.Conn) {
		defer func() { _ = to.CloseNow() }()
		from.SetReadLimit(-1)
		for {
			kind, data, err := from.Read(context.Background())
			mu.Lock()
			cut := err != nil || (cuts != nil && cuts(gjson.ParseBytes(data)))
			mu.Unlock()
			if cut || to.Write(context.Background(), kind, data) != nil {
				return
			}
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		far, _, err := websocket.Dial(r.Context(), g.url, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial closes it.
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = far.CloseNow() }()
		if near, err := websocket.Accept(w, r, nil); err == nil {
			go pass(far, near)
			pass(near, far)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}
