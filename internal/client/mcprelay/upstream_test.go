package mcprelay_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/client/mcprelay"
)

func TestRelayWaitsOutARateLimit(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			http.Error(w, "slow down", http.StatusTooManyRequests)
			return
		}
		_, _ = io.WriteString(w, `{"result":{"serverInfo":{"name":"errand"},"tools":[]}}`)
	}))
	t.Cleanup(server.Close)

	var waitedFor error
	config := mcprelay.Config{URL: server.URL, Token: "secret", Patience: client.Forever, OnRetry: func(err error) { waitedFor = err }}
	require.NoError(t, mcprelay.Serve(t.Context(), config, strings.NewReader(""), io.Discard))
	assert.True(t, client.Is(waitedFor, client.RateLimited), waitedFor)
}
