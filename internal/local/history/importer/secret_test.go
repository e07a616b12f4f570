package importer_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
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
