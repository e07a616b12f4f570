package importer_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/testkit/apptest"
)

func TestSecretsInPromptsAndRepliesAreMasked(t *testing.T) {
	w, token := newWorld(t), "ghp_"+strings.Repeat("a1", 18)
	tk := newTask("a", "first")
	tk.Subtasks[0].Prompt = "use " + token
	tk.reply("used " + token)
	first := w.imports(tk)

	tk.ask("second")
	session := w.imports(tk)

	assert.JSONEq(t, `["use ghp_[hidden]", "second"]`, each(session, "prompt"))
	assert.JSONEq(t, `[["did first", "used ghp_[hidden]"], ["did second"]]`, each(session, "messages.nodes.#.body"))
	assert.Equal(t, first.Get("subtasks.nodes.0.id").Str, session.Get("subtasks.nodes.0.id").Str, "the masked prompt is known again")
}

func TestValuesInTheProjectsEnvFilesAreMasked(t *testing.T) {
	w, tk := newWorld(t), newTask("a", "first")
	top, nested := "top-"+rand.Text(), "nested-"+rand.Text()
	tk.Dir, tk.Title = t.TempDir(), "Rotate "+top
	require.NoError(t, os.CopyFS(tk.Dir, fstest.MapFS{
		".env":           {Data: []byte("PORT=3000\nDB_PASSWORD=" + top + "\n")},
		"api/.env.local": {Data: []byte("SIGNING_KEY=" + nested + "\n")},
	}))
	tk.reply("port 3000, " + top)
	tk.replies = append(tk.replies, history.Message{Kind: "TOOL_RESULT", Body: nested, Data: json.RawMessage(`{"output":"` + nested + `"}`)})

	session := w.imports(tk)

	assert.JSONEq(t, `[["did first", "port 3000, [hidden]", "[hidden]"]]`, each(session, "messages.nodes.#.body"))
	stored := w.Admin.Do(`query($id: ID!) { session(id: $id) { title subtasks { nodes { messages { nodes { data } } } } } }`,
		apptest.Vars{"id": session.Get("id").Str}).Get("session")
	assert.Equal(t, "Rotate [hidden]", stored.Get("title").Str)
	assert.Equal(t, "[hidden]", stored.Get("subtasks.nodes.0.messages.nodes.2.data.output").Str)
}

func TestAValueInAPromptIsMaskedAndStaysSoAfterItIsRotated(t *testing.T) {
	w, tk, value := newWorld(t), newTask("a", "first"), "old-"+rand.Text()
	tk.Dir, tk.Subtasks[0].Prompt, tk.badRef = t.TempDir(), "log in with "+value, "first"
	env := filepath.Join(tk.Dir, ".env")
	require.NoError(t, os.WriteFile(env, []byte("DB_PASSWORD="+value), 0o600))
	first := w.imports(tk)
	assert.JSONEq(t, `["log in with [hidden]"]`, each(first, "prompt"))

	require.NoError(t, os.WriteFile(env, []byte("DB_PASSWORD=new-"+rand.Text()), 0o600))
	tk.Subtasks[0].Usage.Input++ // The subtask must be sent again.
	again := w.imports(tk)

	assert.JSONEq(t, each(first, "prompt"), each(again, "prompt"))
	assert.JSONEq(t, each(first, "id"), each(again, "id"))
}
