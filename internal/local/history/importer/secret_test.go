package importer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
