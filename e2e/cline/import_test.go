//go:build interop && (linux || darwin)

package cline_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
	reader "github.com/errand/errand/internal/local/history/cline"
	"github.com/errand/errand/internal/local/history/importer"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestImportShowsWhatTheRealClineChangedForItsFirstPrompt(t *testing.T) {
	project := newProject(t)
	edit := func(name, old, replacement string) claudetest.Reply {
		input := map[string]any{"path": filepath.Join(project, name), "new_text": replacement}
		if old != "" {
			input["old_text"] = old
		}
		return claudetest.Tool("editor", input)
	}
	const first, second = "Rename the café and write notes [first]", "Now add a file of our prices [second]"
	model := claudetest.NewModel(t)
	model.On("[first]", edit("README.md", "Old", "New"), edit("notes.txt", "", "Noted\n"), claudetest.Say("I renamed it."))
	model.On("[second]", edit("prices.txt", "", "Tea 3\n"), claudetest.Say("I listed them."))

	cline := startCline(t, model, project, first)
	server := apptest.Start(t)
	cline.awaitSaved("I renamed it.")
	cline.awaitShown("1 file") // The status line counts the changes once the turn is over.
	cline.send(second)
	cline.awaitSaved("I listed them.")
	cline.quit()
	require.FileExists(t, filepath.Join(project, "prices.txt"))

	result := importOnly(t, server, cline.data)
	require.Equal(t, importer.Imported, result.Status, result.Reason)
	assert.Empty(t, result.Warnings)
	session := server.Admin.Do(`query($id: ID!) { session(id: $id) {
		usage { inputTokens outputTokens cacheReadTokens cacheWriteTokens }
		subtasks { nodes { prompt noDiffReason diff { files { nodes { path patch } } } } }
	} }`, apptest.Vars{"id": result.SessionID}).Get("session")
	subtasks := session.Get("subtasks.nodes")
	assert.Equal(t, []any{first, second}, subtasks.Get("#.prompt").Value())
	spent := model.Usage()
	assert.JSONEq(t, fmt.Sprintf(`{"inputTokens": %d, "outputTokens": %d, "cacheReadTokens": %d, "cacheWriteTokens": %d}`,
		spent.Input, spent.Output, spent.CacheRead, spent.CacheWrite), session.Get("usage").Raw)

	files := subtasks.Get("0.diff.files.nodes")
	require.Equal(t, []any{"README.md", "notes.txt"}, files.Get("#.path").Value(), subtasks.Raw)
	assert.Contains(t, files.Get("0.patch").Str, "\n-# Old\n+# New\n")
	assert.Contains(t, files.Get("1.patch").Str, "@@ -0,0 +1 @@\n+Noted\n")
	assert.Nil(t, subtasks.Get("1.diff").Value())
	assert.Contains(t, subtasks.Get("1.noDiffReason").Str, "the last prompt has none after it")

	assert.Equal(t, importer.Unchanged, importOnly(t, server, cline.data).Status)
}

// newProject returns a git repository with one commit, and an untracked file that no prompt touches.
func newProject(t *testing.T) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `
		git init -q; git config user.name Admin; git config user.email admin@example.com
		echo '# Old' >README.md; git add .; git commit -qm Begin; echo Mine >draft.txt`)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return cmd.Dir
}

// importOnly imports the one session that is at a path.
func importOnly(t *testing.T, server *apptest.Server, path string) importer.Result {
	t.Helper()
	entries, err := reader.Find(path)
	require.NoError(t, err)
	api, err := client.New(server.URL, server.Admin.Token)
	require.NoError(t, err)
	results, err := importer.Import(t.Context(), api, entries, importer.Options{})
	require.NoError(t, err)
	require.Len(t, results, 1)
	return results[0]
}
