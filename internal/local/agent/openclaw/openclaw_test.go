package openclaw_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/openclaw"
)

// The tests of a real gateway are in e2e/openclaw.

func TestURLMustBeAGateways(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:18789", "localhost:18789", "ftp://127.0.0.1", "ws://", "wss//127.0.0.1/?token=secret"} {
		_, err := openclaw.New(openclaw.Config{URL: url})
		assert.ErrorContains(t, err, "it looks like "+openclaw.DefaultURL, url)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestServerThatIsNoGatewayIsNamed(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	driver, err := openclaw.New(openclaw.Config{URL: server.URL, KeyFile: filepath.Join(t.TempDir(), "device")})
	require.NoError(t, err)
	assert.Regexp(t, server.URL+": .*404.*correct --openclaw-url", driver.Check(t.Context(), agent.Job{}).Error())
}
