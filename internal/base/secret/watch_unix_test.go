//go:build unix

package secret_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/secret"
)

func TestWatchingStaysInsideTheProject(t *testing.T) {
	dir, outside, m := t.TempDir(), t.TempDir(), &secret.Masker{}
	write(t, outside, ".env", "TOKEN="+random("outside", 12))
	write(t, dir, "node_modules/a/.env", "TOKEN="+random("module", 12))
	write(t, dir, "shared", "TOKEN="+random("inside", 12))
	for name, target := range map[string]string{".env": filepath.Join(outside, ".env"), "out": outside, "loop": ".", ".env.local": "shared"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, ".env.fifo"), 0o600))

	m.WatchFolder(dir)

	unknown := random("outside", 12) + " " + random("module", 12)
	assert.Equal(t, unknown+" [hidden]", m.Mask(unknown+" "+random("inside", 12)))
}
