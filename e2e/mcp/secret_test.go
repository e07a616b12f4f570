package mcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRelayMasksSecretsAndDeliversNoFileOfThem(t *testing.T) {
	w := newWorld(t)
	r, dir := w.driven(), t.TempDir()
	inEnv, inFile := "made-up-1"+strings.Repeat("a", 8), "made-up-2"+strings.Repeat("b", 8)
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte("API_KEY="+inFile), 0o600))
	require.NoError(t, os.Symlink(".env", filepath.Join(dir, "notes")))
	agent := w.inside(r, "ERRAND_MCP_DIR="+dir, "ERRAND_WORK_DIR="+dir, "SHOP_TOKEN="+inEnv)

	agent.ok("report_steps", args{"steps": []args{{"orderIndex": 0, "title": "Use " + inEnv}}})
	waiting := agent.begin("ask_human", args{"question": "Use " + inFile + "?", "actions": []string{inEnv, inFile}})
	w.awaitQuestion(r)
	w.answer(r, args{"action": "[hidden] (2)"})

	assert.Equal(t, inFile, waiting().Get("structuredContent.answer.action").Str)
	stored := agent.ok("get_task", args{})
	assert.Equal(t, "Use [hidden]", stored.Get("steps.0.title").Str)
	assert.NotContains(t, stored.Raw, "made-up")
	for _, file := range []args{{"path": ".env", "name": "a.txt"}, {"path": "notes"}, {"name": ".env", "content": "A=1"}} {
		assert.Contains(t, agent.refused("", "deliver_file", file), "is a file of secrets")
	}
	assert.Empty(t, w.files(r))
}
