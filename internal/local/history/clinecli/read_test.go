package clinecli_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/local/history"
)

var conversation = messagesFile(
	prompt(0, "Open the café"),
	`{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},
		{"type":"tool_use","id":"a","name":"editor","input":{"path":"café.txt"}},
		{"type":"tool_use","id":"b","name":"run_commands","input":{"commands":["make"]}}]}`,
	`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"{\"result\":\"Edited\",\"success\":true}"},
		{"type":"tool_result","tool_use_id":"b","content":[{"result":"","error":"No rule","success":false}]}]}`,
	reply(1, "One"), reply(2, "Two"), prompt(10, "Close it"), reply(11, "Three"),
)

func TestASessionReadsTheSameInEverySpelling(t *testing.T) {
	indent := func(s string) string {
		var b bytes.Buffer
		require.NoError(t, json.Indent(&b, []byte(s), "", "\t"))
		return b.String()
	}
	for name, spell := range map[string]func(string) string{
		"plain":           func(s string) string { return s },
		"byte-order mark": func(s string) string { return "\uFEFF" + s },
		"indented":        indent,
		"CRLF":            func(s string) string { return strings.ReplaceAll(indent(s)+"\n", "\n", "\r\n") },
		"escaped":         strings.NewReplacer("é", `\u00e9`, "<", `\u003c`, "/", `\/`).Replace,
		"UTF-16": func(s string) string {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			require.NoError(t, err)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := read(t, save(t, spell(manifestFile(filepath.Join(t.TempDir(), "my café"))), spell(conversation)))
			assert.Equal(t, []string{"Open the café", "my café"}, []string{c.Title, c.Project()})
			assert.Empty(t, c.Warnings)
			const reason = "Cline took no checkpoints in this session."
			assert.Equal(t, []history.Subtask{{
				Prompt: "Open the café", Time: time.UnixMilli(start).UTC(), NoDiffReason: reason,
				Usage: history.Usage{Input: 200, Output: 40, CacheRead: 6, CacheWrite: 8, CostUSD: new(0.5)},
			}, {
				Prompt: "Close it", Time: time.UnixMilli(start + 10000).UTC(), NoDiffReason: reason,
				Usage: history.Usage{Input: 100, Output: 20, CacheRead: 3, CacheWrite: 4, CostUSD: new(0.25)},
			}}, c.Subtasks)
			assert.Equal(t, []string{
				"0 THOUGHT Hm",
				`0 TOOL_CALL editor: café.txt {"id":"a","input":{"path":"café.txt"},"tool":"editor"}`,
				`0 TOOL_CALL run_commands: make {"id":"b","input":{"commands":["make"]},"tool":"run_commands"}`,
				`0 TOOL_RESULT Edited {"id":"a","isError":false}`,
				`0 TOOL_RESULT No rule {"id":"b","isError":true}`,
				"0 TEXT One", "0 TEXT Two", "1 TEXT Three",
			}, replies(t, c))
		})
	}
}

func TestOnlyWhatStartsARunIsAPrompt(t *testing.T) {
	c := read(t, save(t, "", messagesFile(
		`{"role":"user","content":"Bare text"}`,
		`{"role":"user","content":"Finish up","metadata":{"kind":"completion_reminder"}}`,
		`{"role":"user","content":"Use tabs","metadata":{"userRunSpan":0}}`,
		prompt(1, "[TASK RESUMPTION] Go on"),
		prompt(2, "The user approved switching to act mode. Continue with the approved plan now."),
		prompt(3, " "),
		`{"role":"user","content":[{"type":"tool_result","content":[{"type":"image"}]},{"type":"image"}]}`,
		prompt(4, "<mode_notice>Switched</mode_notice>\nWhat is </user_input> for?"),
		prompt(5, `<user_command slash="review">it all</user_command>`),
		`{"role":"user","content":[{"type":"image","data":"AAAA"}]}`,
	)))
	assert.Equal(t, []string{"Bare text", "What is </user_input> for?", "/review it all", "[image]"}, prompts(c))
	assert.Equal(t, []string{"0 LOG Finish up", "0 LOG Use tabs"}, replies(t, c)[:2])
	assert.Nil(t, c.Subtasks[0].Usage.CostUSD)
	assert.Contains(t, c.Subtasks[0].NoDiffReason, "manifest is missing")
}

func TestContentOfAnUnknownTypeGivesOneWarning(t *testing.T) {
	const song = `{"role":"user","content":[{"type":"audio"}]}`
	c := read(t, save(t, "", messagesFile(prompt(0, "A"), song, song)))
	assert.Equal(t, []string{`content of an unknown type, such as "audio", is left out`}, c.Warnings)
}

func TestASubagentsUsageGoesToThePromptThatRanIt(t *testing.T) {
	folder := save(t, "", messagesFile(prompt(0, "A"), prompt(10, "B"), prompt(20, "C")))
	write(t, filepath.Join(folder, "agent_1.messages.json"), messagesFile(prompt(11, "Look"), reply(12, "x"), reply(13, "y"), reply(21, "z")))
	c := read(t, folder)
	require.Equal(t, []string{"A", "B", "C"}, prompts(c))
	assert.Equal(t, []int64{0, 200, 100}, []int64{c.Subtasks[0].Usage.Input, c.Subtasks[1].Usage.Input, c.Subtasks[2].Usage.Input})
	assert.Empty(t, replies(t, c))
}

func TestFilesCutShortKeepWhatIsWhole(t *testing.T) {
	manifest := manifestFile("/work/shop")
	messages, _, _ := strings.Cut(conversation, "Three")
	c := read(t, save(t, manifest[:len(manifest)-9], messages))
	assert.Equal(t, []string{"Open the café", "Close it"}, prompts(c))
	assert.Equal(t, "shop", c.Project())
	assert.Len(t, replies(t, c), 7)
	assert.True(t, c.Partial, "so that its import deletes nothing")
	require.Len(t, c.Warnings, 2)
	assert.Contains(t, c.Warnings[0], "cut short")
	assert.Contains(t, c.Warnings[1], id+".json is damaged")
}

func TestASessionWithoutAPromptSaysWhy(t *testing.T) {
	for messages, why := range map[string]string{messagesFile(): "holds no prompt", conversation[:90]: "cut short", "{}": "does not hold"} {
		_, err := only(t, save(t, manifestFile(""), messages)).Read(t.Context())
		assert.ErrorContains(t, err, why)
	}
}

func TestRepliesToALaterPromptWaitForTheNextRead(t *testing.T) {
	folder := save(t, "", messagesFile(prompt(0, "A"), reply(1, "a")))
	c := read(t, folder)
	write(t, filepath.Join(folder, id+".messages.json"), messagesFile(prompt(0, "A"), reply(1, "a"), prompt(2, "B"), reply(3, "b")))
	assert.Equal(t, []string{"0 TEXT a"}, replies(t, c))
}

func FuzzRead(f *testing.F) {
	f.Add(manifestFile("shop", `{"ref":"abcd","createdAt":1700000000000,"runCount":1,"kind":"commit"}`), conversation)
	f.Add("\uFEFF{", messagesFile(`{"role":"user","content":"x","metadata":{"kind":"compaction","userRunSpan":3}}`, `7`))
	folder := save(f, "", "")
	f.Fuzz(func(t *testing.T, manifest, messages string) {
		write(t, filepath.Join(folder, id+".json"), manifest)
		write(t, filepath.Join(folder, id+".messages.json"), messages)
		c, err := only(t, folder).Read(t.Context())
		if err != nil {
			require.ErrorContains(t, err, id+".messages.json")
			return
		}
		require.NotEmpty(t, c.Subtasks)
		for _, subtask := range c.Subtasks {
			require.NotEqual(t, subtask.Diff == nil, subtask.NoDiffReason == "")
			require.GreaterOrEqual(t, min(subtask.Usage.Input, subtask.Usage.Output), int64(0))
		}
		latest := 0
		for m, err := range c.Messages(t.Context()) {
			require.NoError(t, err)
			require.True(t, latest <= m.Subtask && m.Subtask < len(c.Subtasks))
			require.True(t, utf8.ValidString(m.Body) && (m.Data == nil || json.Valid(m.Data)))
			latest = m.Subtask
		}
	})
}
