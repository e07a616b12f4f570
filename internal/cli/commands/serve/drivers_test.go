//go:build unix

package serve

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOpenClawsKeyLeavesTheDataFolderOpenToPostgreSQLsUser(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	dir, usual := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "usual")
	up := NewUp()
	up.SilenceErrors, up.SilenceUsage = true, true
	up.SetArgs([]string{"--agent", "openclaw", "--openclaw-url", server.URL, "--project", t.TempDir(), "--data-dir", dir})
	require.ErrorContains(t, up.ExecuteContext(t.Context()), "correct --openclaw-url")

	require.NoError(t, os.Mkdir(usual, 0o711)) // It shows what the umask leaves of that mode.
	want, err := os.Stat(usual)
	require.NoError(t, err)
	got, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, want.Mode(), got.Mode())
}
