//go:build linux || darwin

package main_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// promptsTouching returns the prompts that a search by path finds.
func (u *user) promptsTouching(path string) (texts []string) {
	u.t.Helper()
	for _, p := range decode[[]struct{ Prompt string }](u, "prompts", path) {
		texts = append(texts, p.Prompt)
	}
	return texts
}

func TestPromptsWithoutADiffAreFoundByTheirToolCalls(t *testing.T) {
	u, _ := importing(t)
	type object = map[string]any
	// conversation is pairs of a prompt and the one tool call that answers it.
	conversation := func(calls ...[3]any) (messages []object) {
		for _, c := range calls {
			messages = append(messages, object{"role": "user", "content": c[0]},
				object{"role": "assistant", "content": []object{{"type": "tool_use", "id": "1", "name": c[1], "input": c[2]}}})
		}
		return messages
	}
	encode := func(value any) string {
		encoded, err := json.Marshal(value)
		require.NoError(t, err)
		return string(encoded)
	}
	const session = ".cline/data/sessions/1700000000000_abcde/1700000000000_abcde"
	u.save(session+".json", `{"session_id":"1700000000000_abcde","cwd":"/Users/me/web"}`)
	u.save(session+".messages.json", encode(object{"version": 1, "agent": "lead", "sessionId": "1700000000000_abcde", "messages": conversation(
		[3]any{"Edit", "editor", object{"path": "/Users/me/web/src/ui/menu.tsx", "new_text": `see "path":"notes.md"`}},
		[3]any{"Read", "read_files", object{"files": []object{{"path": "/Users/me/web/src/ui/menu.tsx"}}}},
		[3]any{"Patch", "apply_patch", object{"input": "*** Begin Patch\n*** Update File: ./README.md\n@@\n*** Add File: src/100%_a&b.go\n+x\n"}},
		[3]any{"Document", "editor", object{"path": "/Users/me/web/docs/README.md"}},
	)}))
	u.save(clineTasks+"1740000000000/ui_messages.json", clineSaid("task", "Classic", "tool", `{"tool":"editedExistingFile","path":"lib/old.go"}`))
	u.ok("import", "cline")

	var transcript strings.Builder
	for i, m := range conversation([3]any{"Large", "Write", object{"file_path": `C:\work\shop\src\cart.go`, "content": strings.Repeat("x", 100_000)}}) {
		fmt.Fprintln(&transcript, encode(object{"type": m["role"], "uuid": fmt.Sprint(i), "parentUuid": fmt.Sprint(i - 1), "cwd": `C:\work\shop`, "message": m}))
	}
	u.save(".claude/projects/shop/11111111-1111-4111-8111-111111111111.jsonl", transcript.String())
	u.ok("import", "claude")

	for path, want := range map[string][]string{
		"src/ui/menu.tsx": {"Edit"}, "menu.tsx": {"Edit"}, "ui/menu.tsx": {"Edit"}, `src\ui\menu.tsx`: {"Edit"}, "../ui": {"Edit"},
		"/Users/me/web/src/ui/menu.tsx": {"Edit"}, "/home/other/web/src/ui": {"Edit"}, "/mnt/copy/src/ui/menu.tsx": {"Edit"},
		"README.md": {"Patch"}, "docs/README.md": {"Document"}, "old.go": {"Classic"}, "src": {"Edit", "Patch", "Large"},
		"src/cart.go": {"Large"}, `c:\work\shop\src\cart.go`: {"Large"}, "100%_a&b.go": {"Patch"},
		"enu.tsx": nil, "me": nil, "work": nil, "notes.md": nil, "%": nil, "/Users/me/web/src/cart.go": nil, "/Users/me/web/test/README.md": nil,
	} {
		assert.ElementsMatch(t, want, u.promptsTouching(path), path)
	}
}

func TestPathInADiffIsFoundHoweverItIsTyped(t *testing.T) {
	u, _ := importing(t)
	const task = clineTasks + "1740000000000/"
	u.save(task+"ui_messages.json", clineSaid("task", "Add a login", "checkpoint_created", u.clineSnapshot(task, "README"),
		"tool", `{"tool":"newFileCreated","path":"denied.go"}`, "checkpoint_created", u.clineSnapshot(task, "src/auth/login.go")))
	u.ok("import", "cline")
	session := decode[[]struct{ ID string }](u, "session", "list")[0].ID
	for _, path := range []string{"login.go", "auth/login.go", "../auth", `src\auth\login.go`, "/home/me/web/src/auth/login.go", `C:\web\src`} {
		assert.Equal(t, []string{"Add a login"}, u.promptsTouching(path), path)
		assert.Equal(t, []string{"src/auth/login.go"}, decode[change](u, "diff", session, path).paths(), path)
	}
	assert.Empty(t, u.promptsTouching("denied.go"), "a diff counts for more than a tool call")
	assert.Empty(t, decode[change](u, "diff", session, "in.go").paths())
}

func TestImportSaysWhichVersionsOfKiloCodeItReads(t *testing.T) {
	u, _ := importing(t)
	u.save(".local/share/kilo/kilo.db", "SQLite format 3\x00")
	for _, args := range [][]string{{}, {".local/share/kilo"}, {".local/share/kilo/kilo.db"}} {
		assert.Contains(t, u.start(append([]string{"import", "cline"}, args...)...).exits(1).stderr.String(), "Kilo Code 7 or later", args)
	}
}

func TestAtTakesAWeekdayOrAWait(t *testing.T) {
	u, _ := importing(t)
	at := func(typed string) time.Time {
		runs := decode[struct{ Runs []time.Time }](u, "schedule", "preview", "--timezone", "Asia/Tokyo", "--at", typed).Runs
		require.Len(t, runs, 1)
		return runs[0].UTC()
	}
	assert.Equal(t, "Fri 00:00", at("fri 9:00").Format("Mon 15:04"))
	assert.Equal(t, "2090-03-31T03:00:00Z", at("31 March 2090, at noon").Format(time.RFC3339))
	assert.True(t, at("in 2 hours").Before(at("in 1d")))
	assert.Contains(t, u.start("schedule", "preview", "--at", "01/02/2090 9:00").exits(2).stderr.String(), `--at: "01/02/2090" is ambiguous`)
}
