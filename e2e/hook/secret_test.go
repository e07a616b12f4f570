//go:build interop && (linux || darwin)

package hook_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATurnIsRecordedWithoutItsSecrets(t *testing.T) {
	w, value := newHookedWorld(t), "made-up-"+strings.Repeat("a1", 6)
	w.prompt("use ghp_" + strings.Repeat("a1", 18))
	w.write("work.txt")
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, ".env"), []byte("API_KEY="+value), 0o600))
	row, err := json.Marshal(fields{
		"type": "assistant", "uuid": "1", "timestamp": time.Now(),
		"message": fields{"id": "1", "role": "assistant", "content": []fields{{"type": "text", "text": "Saved " + value}}},
	})
	require.NoError(t, err)
	transcript := filepath.Join(t.TempDir(), "transcript.jsonl")
	require.NoError(t, os.WriteFile(transcript, append(row, '\n'), 0o600))

	w.send("Stop", fields{"transcript_path": transcript})

	assert.Equal(t, []string{"use ghp_[hidden]: work.txt"}, w.edits())
	assert.Equal(t, "Saved [hidden]", joined(w.session(`subtasks { nodes { messages { nodes { body } } } }`).Get("subtasks.nodes.0.messages.nodes.#.body")))
}
