package clinecli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/clinecli"
)

const (
	id    = "1700000000000_abcde"
	start = 1700000000000 // in milliseconds; tests give times in seconds from it
)

func prompt(second int, typed string) string {
	return fmt.Sprintf(`{"role":"user","ts":%d,"content":[{"type":"text","text":%q}]}`,
		start+second*1000, `<user_input mode="act">`+typed+`</user_input>`)
}

func reply(second int, said string) string {
	return fmt.Sprintf(`{"role":"assistant","ts":%d,"content":[{"type":"text","text":%q}],`+
		`"metrics":{"inputTokens":107,"outputTokens":20,"cacheReadTokens":3,"cacheWriteTokens":4,"cost":0.25}}`, start+second*1000, said)
}

func messagesFile(messages ...string) string {
	return `{"version":1,"agent":"lead","sessionId":"` + id + `","messages":[` + strings.Join(messages, ",") + `]}`
}

func manifestFile(folder string, snapshots ...string) string {
	return fmt.Sprintf(`{"session_id":%q,"cwd":%q,"metadata":{"checkpoint":{"history":[%s]}}}`, id, folder, strings.Join(snapshots, ","))
}

func write(t testing.TB, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// save writes a session as Cline does, and returns its folder. An empty manifest is left out.
func save(t testing.TB, manifest, messages string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "my files", "data", "sessions", id)
	write(t, filepath.Join(folder, id+".messages.json"), messages)
	if manifest != "" {
		write(t, filepath.Join(folder, id+".json"), manifest)
	}
	return folder
}

func only(t testing.TB, path string) history.Entry {
	t.Helper()
	entries, err := clinecli.Find(path)
	require.NoError(t, err)
	require.Len(t, entries, 1, path)
	return entries[0]
}

func read(t *testing.T, path string) *history.Conversation {
	t.Helper()
	c, err := only(t, path).Read(t.Context())
	require.NoError(t, err)
	return c
}

func prompts(c *history.Conversation) (all []string) {
	for _, subtask := range c.Subtasks {
		all = append(all, subtask.Prompt)
	}
	return all
}

// replies returns each as "SUBTASK KIND BODY DATA".
func replies(t *testing.T, c *history.Conversation) (all []string) {
	t.Helper()
	for m, err := range c.Messages(t.Context()) {
		require.NoError(t, err)
		all = append(all, strings.TrimSpace(fmt.Sprintf("%d %s %s %s", m.Subtask, m.Kind, m.Body, m.Data)))
	}
	return all
}
