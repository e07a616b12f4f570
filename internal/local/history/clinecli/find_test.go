package clinecli_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history/clinecli"
)

func TestEveryPathToASessionFindsIt(t *testing.T) {
	folder := save(t, manifestFile(""), messagesFile(prompt(0, "Hello")))
	write(t, filepath.Join(folder, "agent_1.messages.json"), `{"agent":"subagent","sessionId":"x","messages":[]}`)
	want := only(t, folder)
	for _, path := range []string{"../../..", "../..", "..", id + ".json", id + ".messages.json"} {
		got := only(t, filepath.Join(folder, path))
		assert.Equal(t, []string{id, want.Path, want.Fingerprint}, []string{got.ID, got.Path, got.Fingerprint})
	}
}

func TestRenamedFilesKeepTheSessionsID(t *testing.T) {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "session.messages.json"), messagesFile(prompt(0, "Hello")))
	assert.Equal(t, id, only(t, folder).ID)
	write(t, filepath.Join(folder, "session.json"), manifestFile(`C:\work\shop\`))
	assert.Equal(t, "shop", read(t, filepath.Join(folder, "session.json")).Project())
}

func TestOtherFilesAreNoSessions(t *testing.T) {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "tasks", "1", "ui_messages.json"), `[]`)
	write(t, filepath.Join(folder, "en.messages.json"), `{"messages":[]}`)
	write(t, filepath.Join(folder, "agent_1.messages.json"), `{"agent":"subagent","sessionId":"x","messages":[]}`)
	for _, path := range []string{".", "tasks", "tasks/1", "tasks/1/ui_messages.json", "en.messages.json", "gone"} {
		entries, err := clinecli.Find(filepath.Join(folder, path))
		require.NoError(t, err)
		assert.Empty(t, entries, path)
	}
}

func TestTheFingerprintFollowsEveryFile(t *testing.T) {
	folder := save(t, manifestFile(""), messagesFile(prompt(0, "Hello")))
	for _, name := range []string{id + ".json", id + ".messages.json", "agent_1.messages.json"} {
		before := only(t, folder).Fingerprint
		write(t, filepath.Join(folder, name), "{}")
		assert.NotEqual(t, before, only(t, folder).Fingerprint, name)
	}
}
