package transcript_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/transcript"
)

const sessionID = "11111111-1111-4111-8111-111111111111"

// told is what the sample says. It has tool calls side by side, a rewind, a prompt typed mid-turn and a compaction.
var told = []string{
	"Café menu in my project",
	"10:00:01 Add a café menu {200 40 2000 14 <nil>}",
	"10:00:10 Match this\n[image] {0 0 0 0 <nil>}",
	"10:00:11 And in blue {100 20 1000 7 <nil>}",
	"10:00:19 /review the menu {100 20 1000 7 <nil>}",
	"0 THOUGHT Two files. ",
	`0 TOOL_CALL Write: café.md {"id":"t1","input":{"content":"<b>é</b>","file_path":"café.md"},"tool":"Write"}`,
	`0 TOOL_CALL Agent: Check {"id":"t2","input":{"description":"Check"},"tool":"Agent"}`,
	`0 TOOL_RESULT Written {"id":"t1","isError":false}`,
	`0 TOOL_RESULT Fine {"id":"t2","isError":false}`,
	"0 TEXT Added. ", "2 TEXT Matched. ", "3 TEXT Reviewed. ",
}

func sample(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/sample.jsonl")
	require.NoError(tb, err)
	return string(data)
}

func write(tb testing.TB, path, content string) string {
	tb.Helper()
	require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func save(tb testing.TB, content string) string {
	tb.Helper()
	return write(tb, filepath.Join(tb.TempDir(), "my files", "projects", "-my project [1]", sessionID+".jsonl"), content)
}

func only(t *testing.T, path string) history.Entry {
	t.Helper()
	entries, err := transcript.Find(path)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	return entries[0]
}

func read(t *testing.T, path string) *history.Conversation {
	t.Helper()
	c, err := only(t, path).Read(t.Context())
	require.NoError(t, err)
	return c
}

func tell(t *testing.T, c *history.Conversation) []string {
	t.Helper()
	lines := []string{c.Title + " in " + c.Project()}
	for _, s := range c.Subtasks {
		assert.Contains(t, s.NoDiffReason, "hold no snapshots")
		lines = append(lines, fmt.Sprint(s.Time.Format(time.TimeOnly), " ", s.Prompt, " ", s.Usage))
	}
	for m, err := range c.Messages(t.Context()) {
		require.NoError(t, err)
		lines = append(lines, fmt.Sprintf("%d %s %s %s", m.Subtask, m.Kind, m.Body, m.Data))
	}
	return lines
}

func TestEverySpellingGivesTheSameConversation(t *testing.T) {
	plain := sample(t)
	var indented bytes.Buffer
	for line := range strings.Lines(plain) {
		require.NoError(t, json.Indent(&indented, []byte(line), "", "  "))
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"plain": plain, "byte-order mark": "\uFEFF" + plain, "UTF-16": wide, "indented": indented.String(),
		"CRLF": strings.ReplaceAll(plain, "\n", "\r\n"), "CR": strings.ReplaceAll(plain, "\n", "\r"),
		"blank lines": strings.ReplaceAll(plain, "\n", "\n\n"), "no last line end": strings.TrimSpace(plain),
		"numbers and times": strings.NewReplacer(":100,", ":100.0,", ":20,", `:"20",`, ".000Z", "+0000").Replace(plain),
		"escapes":           strings.NewReplacer("é", `\u00e9`, "<", `\u003c`, "/", `\/`).Replace(plain),
	} {
		t.Run(name, func(t *testing.T) {
			c := read(t, save(t, content))
			assert.Equal(t, told, tell(t, c))
			assert.Empty(t, c.Warnings)
		})
	}
}

func TestALineCutShortIsAWarning(t *testing.T) {
	c := read(t, save(t, sample(t)+`{"type":"user","message":{"content":"And th`))
	assert.Equal(t, told, tell(t, c))
	assert.True(t, c.Partial)
	assert.Contains(t, strings.Join(c.Warnings, ""), "cut short")
}

func TestATimeThatCannotBeReadIsAWarning(t *testing.T) {
	c := read(t, save(t, strings.Replace(sample(t), "2026-03-01T", "01/03/2026 ", 1)))
	assert.Zero(t, c.Subtasks[0].Time)
	assert.Contains(t, strings.Join(c.Warnings, ""), "01/03/2026")
}

func TestALostLineIsNoRewind(t *testing.T) {
	c := read(t, save(t, strings.Replace(sample(t), `"uuid":"c4"`, `"uuid":`, 1)))
	assert.Equal(t, told, tell(t, c))
	assert.Len(t, c.Warnings, 1)
}

func TestARewindToTheStartLeavesOnlyWhatFollows(t *testing.T) {
	c := read(t, save(t, sample(t)+`{"parentUuid":null,"type":"user","uuid":"n","message":{"content":"Again"}}
{"type":"custom-title","customTitle":"Mine"}`))
	assert.Equal(t, []string{"Mine in my project", "00:00:00 Again {0 0 0 0 <nil>}"}, tell(t, c))
}

func TestSubagentsCountForTheirPromptAndChangeTheFingerprint(t *testing.T) {
	path := save(t, sample(t))
	before := only(t, path).Fingerprint
	assert.Equal(t, before, only(t, path).Fingerprint)
	length := only(t, path).Length
	assert.Positive(t, length)
	row := `{"type":"assistant","isSidechain":true,"timestamp":"2026-03-01T10:00:04.500Z","message":{"id":"s","usage":{"output_tokens":5}}}` + "\n"
	write(t, filepath.Join(filepath.Dir(path), sessionID, "subagents", "agent-1.jsonl"), row+row)

	assert.NotEqual(t, before, only(t, path).Fingerprint)
	assert.Equal(t, length, only(t, path).Length, "it is the transcript's alone")
	assert.EqualValues(t, 45, read(t, filepath.Dir(path)).Subtasks[0].Usage.Output)
	at := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	summary, err := transcript.Period{Path: path, Since: at, Until: at.Add(8 * time.Second)}.Summarize(t.Context())
	require.NoError(t, err)
	assert.Equal(t, transcript.Summary{
		Usage: history.Usage{Input: 200, Output: 45, CacheRead: 2000, CacheWrite: 14}, LastText: "Added.", LastToolCall: at.Add(4 * time.Second),
	}, summary)
}

func TestFindTakesAnyLevelOfTheStore(t *testing.T) {
	path := save(t, sample(t))
	project := filepath.Dir(path)
	config := filepath.Dir(filepath.Dir(project))
	write(t, filepath.Join(config, "history.jsonl"), "{}")
	write(t, filepath.Join(project, "agent-1.jsonl"), "{}")
	stores := transcript.Stores(func(name string) string { return map[string]string{"CLAUDE_CONFIG_DIR": config}[name] })
	require.Equal(t, []string{filepath.Dir(project)}, stores)
	for _, level := range []string{config, stores[0], project, path} {
		assert.Equal(t, path, only(t, level).Path)
	}
	assert.Equal(t, sessionID, only(t, write(t, filepath.Join(t.TempDir(), "a copy.jsonl"), sample(t))).ID)
	assert.Empty(t, transcript.Stores(func(string) string { return "" }))
}

func FuzzTranscript(f *testing.F) {
	lines := strings.SplitAfter(sample(f), "\n")
	f.Add(sample(f))
	for i := range len(lines) - 1 {
		f.Add(`{"type":"user","uuid":"u1","message":{"content":"a"}}` + "\n" + lines[i])
	}
	path := save(f, "")
	f.Fuzz(func(t *testing.T, content string) {
		c, err := only(t, write(t, path, content)).Read(t.Context())
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		for _, s := range c.Subtasks {
			require.GreaterOrEqual(t, min(s.Usage.Input, s.Usage.Output, s.Usage.CacheRead, s.Usage.CacheWrite), int64(0))
		}
		last := 0
		for m, err := range c.Messages(t.Context()) {
			require.NoError(t, err)
			require.True(t, last <= m.Subtask && m.Subtask < len(c.Subtasks), "messages follow their prompts in order")
			require.True(t, m.Data == nil || json.Valid(m.Data))
			last = m.Subtask
		}
	})
}

func TestOnlyASummaryOfThisConversationIsItsTitle(t *testing.T) {
	const (
		prompt  = `{"type":"user","uuid":"u1","message":{"content":"Add a menu"}}` + "\n"
		own     = `{"type":"summary","summary":"The menu","leafUuid":"u1"}` + "\n"
		foreign = `{"type":"summary","summary":"Last week's work","leafUuid":"elsewhere"}` + "\n"
	)
	for content, want := range map[string]string{
		foreign + prompt: "Add a menu", own + foreign + prompt: "The menu", prompt + own + foreign: "The menu",
	} {
		assert.Equal(t, want, read(t, save(t, content)).Title)
	}
}

func TestSubagentsBesideTheTranscriptCountForTheirSession(t *testing.T) {
	path := save(t, sample(t))
	before := only(t, path).Fingerprint
	subagent := func(name, session, at string, tokens int) {
		write(t, filepath.Join(filepath.Dir(path), "agent-"+name+".jsonl"), fmt.Sprintf(
			`{"type":"assistant","isSidechain":true,"sessionId":%q,"timestamp":"2026-03-01T%sZ","message":{"id":%q,"usage":{"output_tokens":%d}}}`,
			session, at, name, tokens))
	}
	subagent("foreign", "22222222-2222-4222-8222-222222222222", "10:00:04", 1000)
	assert.Equal(t, before, only(t, path).Fingerprint)

	subagent("warmup", sessionID, "09:59:00", 2)
	subagent("first", sessionID, "10:00:04", 5)
	subagent("last", sessionID, "10:00:30", 300)
	assert.NotEqual(t, before, only(t, path).Fingerprint)
	for _, place := range []string{path, filepath.Dir(path)} {
		c := read(t, place)
		assert.EqualValues(t, 47, c.Subtasks[0].Usage.Output)
		assert.EqualValues(t, 320, c.Subtasks[3].Usage.Output)
	}
	summary, err := transcript.Period{Path: path, Since: time.Date(2026, 3, 1, 10, 0, 29, 0, time.UTC)}.Summarize(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 300, summary.Usage.Output)
}
