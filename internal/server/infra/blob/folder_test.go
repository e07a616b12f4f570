package blob

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestFolderConforms(t *testing.T) {
	t.Parallel()
	conform(t, func(t *testing.T) subject {
		t.Helper()
		dir := t.TempDir()
		s, err := Open(dir)
		require.NoError(t, err)
		return subject{s, func() []string { return testenv.FilesIn(dir) }}
	})
}

func TestAnUnusableFolderIsNamedOnlyToTheOperator(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "files")
	s, err := Open(dir)
	require.NoError(t, err)
	require.NoError(t, os.Remove(dir))
	require.NoError(t, os.WriteFile(dir, nil, 0o600))

	err = s.Check(t.Context())
	require.ErrorContains(t, err, dir)
	require.Equal(t, fault.CodeUnavailable, fault.From(err).Code)
	require.NotContains(t, fault.From(err).Message, dir)
}
