package shadowgit

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatAPersonWritesInAWorktreeAfterTheLastPromptKeepsIt(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"out/mine.md", "out/lib/.git/HEAD", ".env"} {
		projectDir, path, w := newWorktree(t)
		writeFiles(t, w.Dir, files{".gitignore": "out/\n", "out/built": "1"})
		_, err := Commit(t.Context(), projectDir, path, branch, "Work")
		require.NoError(t, err)
		writeFiles(t, w.Dir, files{name: "A=1\n"})
		require.NoError(t, os.Chtimes(filepath.Join(w.Dir, name), time.Time{}, time.Now().Add(time.Minute)))

		require.ErrorIs(t, RemoveWorktree(t.Context(), projectDir, path), ErrUnsavedWork, name)
		if err = RemoveIdleWorktree(t.Context(), projectDir, path); name == ".env" {
			require.NoError(t, err, "it is kept beside the folder")
			err = RemoveWorktree(t.Context(), projectDir, path)
		}
		assert.ErrorIs(t, err, ErrUnsavedWork, name)
	}
}
