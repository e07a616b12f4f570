package embedded

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDefaultDirFollowsTheSystemsCustom(t *testing.T) {
	for _, c := range []struct {
		goos, xdg string
		root      bool
		want      string
	}{
		{"linux", "", false, "/home/me/.local/share/errand"},
		{"linux", "relative", false, "/home/me/.local/share/errand"},
		{"linux", t.TempDir(), true, "/var/lib/errand"},
		{"darwin", "", false, "/home/me/Library/Application Support/errand"},
		{"darwin", "", true, "/Library/Application Support/errand"},
		{"windows", "", false, "/local/errand"},
	} {
		env := map[string]string{"HOME": "/home/me", "LOCALAPPDATA": "/local", "XDG_DATA_HOME": c.xdg}
		dir, err := defaultDir(c.goos, c.root, func(name string) string { return env[name] })
		require.NoError(t, err)
		require.Equal(t, c.want, filepath.ToSlash(dir))
	}

	xdg := t.TempDir()
	dir, err := defaultDir("linux", false, func(string) string { return xdg })
	require.NoError(t, err)
	require.Equal(t, filepath.Join(xdg, "errand"), dir)

	_, err = defaultDir("linux", false, func(string) string { return "" })
	require.EqualError(t, err, "HOME is not set")
}

func TestDataFolderHasOneHolderAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	unlock, err := Lock(dir)
	require.NoError(t, err)

	_, err = Lock(dir)
	require.ErrorContains(t, err, "is in use by another Errand process; stop that one, or pass another --data-dir")

	unlock()
	unlock, err = Lock(dir)
	require.NoError(t, err)
	unlock()
}

func TestUnusableDataFolderErrorGivesTheFix(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))

	for _, dir := range []string{"", file, filepath.Join(file, "below")} {
		_, err := Lock(dir)
		require.ErrorContains(t, err, "--data-dir")
	}
}
