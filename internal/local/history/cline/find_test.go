package cline

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStoresAreFoundOnEachSystem(t *testing.T) {
	w := newWorld(t)
	const cline, roo = "/User/globalStorage/saoudrizwan.claude-dev", "/User/globalStorage/rooveterinaryinc.roo-cline"
	made := func(names ...string) (dirs []string) {
		for _, name := range names {
			dirs = append(dirs, filepath.Dir(w.write(name+"/file", "")))
		}
		return dirs
	}
	stores := func(goos string, env map[string]string) []string {
		return Stores(func(name string) string { return joinIfKnown(env[name], ".") }, goos)
	}
	made(".config/Code/User/globalStorage/another.extension")
	everywhere := made(".vscode-server/data"+cline, ".windsurf-server/data"+roo, ".cline/data")
	for goos, own := range map[string][]string{
		"linux":   made(".config/Code - Insiders"+cline, ".config/Windsurf/User/globalStorage/kilocode.kilo-code"),
		"darwin":  made("Library/Application Support/Cursor" + roo),
		"windows": made("AppData/Roaming/VSCodium" + cline),
	} {
		assert.ElementsMatch(t, append(own, everywhere...), stores(goos, map[string]string{"HOME": w.dir}), goos)
	}
	moved := made("settings/Code"+cline, "cli/data")
	assert.Equal(t, moved, stores("windows", map[string]string{"APPDATA": w.dir + "/settings", "CLINE_DIR": w.dir + "/cli"}))
	assert.Equal(t, moved, stores("linux", map[string]string{
		"XDG_CONFIG_HOME": w.dir + "/settings", "CLINE_DATA_DIR": moved[1], "CLINE_DIR": w.dir + "/.cline",
	}))
	assert.Empty(t, stores("linux", nil))
}

func TestEveryPathToATaskGivesTheSameEntry(t *testing.T) {
	w := newWorld(t)
	file := w.write("Code/User/globalStorage/kilocode.kilo-code/tasks/"+taskID+"/"+uiName, uiFile(say("text", "one")))
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(filepath.Dir(file), link))
	want := w.entry(link)
	assert.Equal(t, taskID, want.ID)
	for path := file; path != w.dir; path = filepath.Dir(path) {
		got := w.entry(path)
		assert.Equal(t, []string{want.ID, want.Path, want.Fingerprint}, []string{got.ID, got.Path, got.Fingerprint}, path)
	}
}

func TestLooseFilesAreToldApartByTheirFirstMessage(t *testing.T) {
	w := newWorld(t)
	id := func(name string, messages ...object) string { return w.entry(w.write(name, uiFile(messages...))).ID }
	first := id("a/Downloads/"+uiName, say("text", "one"))
	assert.Equal(t, first, id("b/renamed.json", say("text", "one"), prompt("it grew")))
	assert.NotEqual(t, first, id("c/Downloads/"+uiName, say("text", "another")))
	assert.NotEqual(t, first, id("d/Downloads/"+uiName, at(1, say("text", "one"))))
}

func TestIndexAddsDetailsAndMayBeLost(t *testing.T) {
	w := newWorld(t)
	w.task(taskID, say("text", "one"), request())
	for index, project := range map[string]string{
		encode([]object{{"id": taskID, "cwdOnTaskInitialization": `C:\src\shop\`}, {"id": otherID}}): "shop",
		`[{"id":"17`: "project",
		"[]":         "project",
	} {
		path := w.write("state/taskHistory.json", index)
		assert.Equal(t, project, w.read(w.dir).Project())
		require.NoError(t, os.Remove(path))
	}
	assert.Equal(t, []string{"one"}, w.read(w.dir).prompts)
	w.write("tasks/"+taskID+"/"+itemName, `{"workspace":"/src/roo","task":"Renamed"}`)
	s := w.read(w.dir)
	assert.Equal(t, []string{"roo", "Renamed"}, []string{s.Project(), s.Title})
}

func TestBrokenTasksAreListedWithTheRest(t *testing.T) {
	w := newWorld(t)
	w.task(taskID, say("text", "one"))
	w.write("tasks/1750000000001/"+uiName, "<html>")
	w.write("tasks/1750000000002/task_metadata.json", "{}")
	w.write("tasks/.DS_Store", "")
	w.write("sessions/s1/s1.json", `{"session_id":"s1","cwd":"/src/app"}`)
	w.write("sessions/s1/s1.messages.json", encode(object{"messages": []object{turn("user", "hello")}}))
	entries, err := Find(w.dir)
	require.NoError(t, err)
	failures := map[string]error{}
	for _, e := range entries {
		_, failures[e.ID] = e.Read(t.Context())
	}
	assert.Len(t, failures, 4)
	assert.NoError(t, failures[taskID])
	assert.ErrorContains(t, failures["1750000000001"], uiName+" does not hold the expected JSON array")
	assert.ErrorContains(t, failures["1750000000002"], "no messages")
}

func TestPathWithoutHistoryIsRefused(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{w.write("notes.txt", "hello"), w.write("list.json", "[1]"), w.dir} {
		_, err := Find(path)
		assert.ErrorIs(t, err, ErrNoHistory)
		assert.ErrorContains(t, err, path)
	}
	_, err := Find(filepath.Join(w.dir, "gone"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
