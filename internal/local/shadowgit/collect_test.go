//go:build unix

package shadowgit

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSnapshotsFromBeforeATimeAreCollected(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "old"})
	old, from := p.prompt(files{"a": "new"})
	_, to := p.prompt(files{"b": "1"})
	require.NoError(t, os.Chtimes(p.headPath(old), time.Time{}, time.Unix(1, 0)))

	require.NoError(t, Store(p.gitDir).CollectBefore(t.Context(), time.Unix(2, 0)))

	p = p.reopen()
	_, err := p.read(t.Context(), old)
	assert.Error(t, err)
	paths, _ := p.diff(from, to)
	assert.Equal(t, []string{"b"}, paths)
	assert.Equal(t, to, p.snap())
}
