//go:build interop && (linux || darwin)

package hook_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

func TestWhatAPersonWritesAfterEscIsNotInTheTurnsDiff(t *testing.T) {
	w := newHookedWorld(t)
	w.prompt("one")
	w.write("one.txt")
	esc, path := time.Now(), filepath.Join(t.TempDir(), "transcript.jsonl")
	row, err := json.Marshal(fields{
		"type": "user", "uuid": "esc", "timestamp": esc.UTC().Format("2006-01-02T15:04:05.000Z"),
		"message": fields{"role": "user", "content": []fields{{"type": "text", "text": "[Request interrupted by user]"}}},
	})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(row, '\n'), 0o600))
	agenttest.Eventually(t, "a file that is younger than that", func() bool {
		w.write("by-hand.txt")
		info, err := os.Stat(filepath.Join(w.dir, "by-hand.txt"))
		return err == nil && info.ModTime().After(esc.Add(time.Millisecond))
	})

	w.send("UserPromptSubmit", fields{"prompt": "two", "transcript_path": path})
	w.stop()
	assert.Equal(t, []string{"one: one.txt", "two: "}, w.edits())
}
