//go:build interop && (linux || darwin)

package hook_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAValueOfTheProjectsEnvFileIsMaskedInAPrompt(t *testing.T) {
	w, value := newHookedWorld(t), "made-up-"+rand.Text()
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, ".env"), []byte("API_KEY="+value), 0o600))

	w.prompt("use " + value)
	w.write("work.txt")
	w.send("Stop", fields{})

	assert.Equal(t, []string{"use [hidden]: work.txt"}, w.edits())
}
