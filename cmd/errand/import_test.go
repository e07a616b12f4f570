//go:build linux || darwin

package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// importing returns a user with a server, and a home folder that contains only what the test puts there.
func importing(t *testing.T) (*user, *apptest.Server) {
	t.Helper()
	u := newUser(t)
	server := apptest.Start(t, apptest.WithoutWorker)
	return u.with("ERRAND_URL="+server.URL, "ERRAND_TOKEN="+server.Admin.Token, "HOME="+u.dir,
		"XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "VSCODE_PORTABLE=", "CLINE_DIR=", "CLINE_DATA_DIR=", "CLAUDE_CONFIG_DIR="), server
}

// save atomically writes a file under the user's home folder.
func (u *user) save(name, content string) {
	u.t.Helper()
	path, draft := filepath.Join(u.dir, name), filepath.Join(u.dir, "draft")
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(u.t, os.WriteFile(draft, []byte(content), 0o600))
	require.NoError(u.t, os.Rename(draft, path))
}

// clineSaid builds a task's UI messages file from pairs of a kind and a text. A checkpoint's text is its hash.
func clineSaid(pairs ...string) string {
	var said []map[string]any
	for i := 0; i < len(pairs); i += 2 {
		field := map[bool]string{true: "lastCheckpointHash", false: "text"}[pairs[i] == "checkpoint_created"]
		said = append(said, map[string]any{"ts": 1_740_000_000_000 + i, "type": "say", "say": pairs[i], field: pairs[i+1]})
	}
	encoded, _ := json.Marshal(said) //nolint:errchkjson // strings and numbers always encode
	return string(encoded)
}

const clineTasks = ".cline/data/tasks/"

// clineSnapshot adds a file to a task's checkpoints, and returns the hash.
func (u *user) clineSnapshot(task, file string) string {
	u.save(task+"checkpoints/"+file, file+"\n")
	cmd := exec.CommandContext(u.t.Context(), "sh", "-c",
		"git init -q && git add . && git -c user.name=Cline -c user.email=cline@example.com commit -qm checkpoint && git rev-parse HEAD")
	cmd.Dir, cmd.Env = filepath.Join(u.dir, task, "checkpoints"), u.env
	hash, err := cmd.Output()
	require.NoError(u.t, err)
	return strings.TrimSpace(string(hash))
}

func TestImportTellsWhichPromptTouchedAFile(t *testing.T) {
	u, _ := importing(t)
	assert.Contains(t, u.start("import", "cline").exits(1).stderr.String(), "found no conversation")
	assert.Contains(t, u.fails("import", "cline", "nowhere"), `no file or folder "nowhere"`)

	const task = clineTasks + "1740000000000/"
	snapshot := func(file string) string { return u.clineSnapshot(task, file) }
	whole := clineSaid("task", "Add a parser", "checkpoint_created", snapshot("README"), "text", "Done", "checkpoint_created", snapshot("parser.go"),
		"user_feedback", "Add a login", "text", "Done", "checkpoint_created", snapshot("login.go"))
	u.save(task+"ui_messages.json", whole)
	u.save(clineTasks+"1740000000001/ui_messages.json", "not JSON")

	first := u.start("import", "cline").exits(0)
	assert.Contains(t, first.stderr.String(), "Found 2 conversations in ")
	assert.Regexp(t, `Skipped .*1740000000001.*: .+\n1 imported, 0 unchanged, 1 skipped.\n$`, first.stdout.String())
	report := decode[struct {
		Unchanged     int
		Conversations []map[string]any
	}](u, "import", "cline", task)
	require.Equal(t, 1, report.Unchanged)
	session, _ := report.Conversations[0]["sessionId"].(string)
	assert.Subset(t, report.Conversations[0], map[string]any{"reason": nil, "warnings": []any{}, "failed": false})

	u.save(task+"ui_messages.json", whole[:len(whole)/2])
	assert.Contains(t, u.start("import", "cline").exits(1).stdout.String(), "what was imported is kept")

	assert.Regexp(t, `PROMPT\n`+session+` +2 .*Add a login$`, u.ok("prompts", "login.go"))
	assert.Contains(t, u.start("prompts", "logout.go").exits(0).stderr.String(), "No diff has this path")
	assert.Regexp(t, `^diff --git a/login.go b/login.go\n(?s:.*)\+login.go$`, u.ok("diff", session, "2"))
	assert.Regexp(t, session+` +no bot +Cline`, u.ok("session", "list", "--source", "cline"))
	assert.Contains(t, u.fails("undo"), "only imported sessions")
}

func TestImportedTranscriptWaitsForABotOrATerminal(t *testing.T) {
	u, server := importing(t)
	const conversation = "0b9f6c1e-5d0a-4c56-9a39-3f1c2b7e8d44"
	u.save(".claude/projects/-home-user-web/"+conversation+".jsonl", fmt.Sprintf(`{"type":"user","uuid":"a","parentUuid":null,"sessionId":%q,`+
		`"cwd":"/home/user/web","timestamp":"2025-03-01T09:00:00Z","message":{"role":"user","content":"Add a parser"}}`+"\n", conversation))
	server.NewBot("local")
	u = u.in("web")
	own := u.ok("session", "open")
	session := decode[struct{ Conversations []struct{ SessionID string } }](u, "import", "claude").Conversations[0].SessionID
	assert.Contains(t, u.ok("queue"), own, "an import does not change the latest session")

	assert.Contains(t, u.ok("queue", "add", session, "Add tests"), "waiting for a bot. To give it one: errand session open "+session)
	assert.Contains(t, u.fails("queue", "next", session), "has no bot")
	assert.Equal(t, session, u.ok("session", "open", session, "--auto"))
	assert.Regexp(t, `(?s)from Claude Code, bot local, project web.*has not started`, u.ok("queue"))

	turn := server.Admin.Do(`mutation($id: String!) { startTerminalTurn(input: {externalId: $id, prompt: "Go on"}) { subtask { id } } }`, apptest.Vars{"id": conversation})
	u.ok("queue", "add", "Add docs")
	server.Admin.Do(`mutation($id: ID!, $turn: ID!) { endTerminalTurn(sessionId: $id, subtaskId: $turn) { subtask { id } } }`,
		apptest.Vars{"id": session, "turn": turn.Get("startTerminalTurn.subtask.id").Str})
	assert.Regexp(t, `3 +Add tests +running\n.* 4 +Add docs +waits\n\nIt is waiting for a turn to end in its terminal`, u.ok("queue"))
	assert.Regexp(t, session+` +in a terminal +Claude Code`, u.ok("session", "list"))
	assert.Contains(t, u.ok("import", "claude", "--recheck"), "hook records")
}

func TestWatchFindsNewTasksAndWaitsOutARestart(t *testing.T) {
	u, server := importing(t)
	watch := u.start("import", "cline", "--watch", "--interval", "50ms")
	watch.await("Watching")
	u.save(clineTasks+"1740000000000/ui_messages.json", clineSaid("task", "Add a parser"))
	session := watch.await(`Imported .* as (\S+)`)

	server.Stop()
	u.save(clineTasks+"1740000000000/ui_messages.json", clineSaid("task", "Add a parser", "user_feedback", "Add a login"))
	watch.await("Waiting: ")
	server.Resume()
	watch.await(`(?s)Imported .*Imported `)
	assert.Contains(t, u.ok("queue", session), "Add a login")
	watch.interrupt().exits(0)
}
