package cline

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

func sampleUI() string {
	result := func(s string) object { return say("api_req_started", encode(object{"request": s, "cacheReads": 7})) }
	return uiFile(say("text", "écris un test"), request(), say("reasoning", "Hm."),
		with(say("text", "I wi"), "partial", true), say("text", "I will look."), with(say("text", ""), "partial", true),
		say("tool", `{"tool":"readFile","path":"a.go"}`),
		result("[read_file for 'a.go'] Result:\n\npackage a\n\n<environment_details>\n</environment_details>"),
		object{"type": "ask", "ask": "command", "text": "go test\n  ./...REQ_APP"}, say("command_output", "ok"),
		result("[execute_command for 'go test'] Result:\n\nok"), say("user_feedback_diff", "{}"),
		object{"type": "ask", "ask": "followup", "text": `{"question":"Which?","options":["A","B"]}`},
		with(prompt(""), "images", []string{"data:image/png;base64," + strings.Repeat("AAAA", 200)}),
		with(say("condense_context", ""), "contextCondense", object{"cost": 0.5}),
		say("subagent_usage", `{"tokensOut":3,"cacheWrites":4,"cost":1}`),
		prompt("go on 😀"), say("error", "Offline."), with(say("text", "Interrup"), "partial", true))
}

func sampleAPI() string {
	native := func(role string, block object) object { return object{"role": role, "content": []object{block}} }
	return encode([]object{
		turn("user", "<task>\none\n</task>", "<environment_details>\n# Current Workspace Directory (c:/my app) Files\n"),
		turn("assistant", "<thinking>Hm.</thinking>\nLooking.\n<read_file>\n<path>a.xml</path>\n</read_file>"),
		turn("user", "[read_file for 'a.xml'] Result:", "<answer>42</answer>"),
		turn("assistant", "<ask_followup_question><question>Which?</question></ask_followup_question>"),
		turn("user", "[ask_followup_question for 'Which?'] Result:", "<answer>\ntwo\n</answer>"),
		native("assistant", object{"type": "tool_use", "id": "1", "name": "execute_command", "input": object{"command": "ls"}}),
		native("user", object{"type": "tool_result", "tool_use_id": "1", "content": "The user denied this operation " +
			"and provided the following feedback:\n<feedback>\nthree\n</feedback>"}),
		{"role": "assistant", "content": "<attempt_completion><result>Done.</result></attempt_completion>"},
		{"role": "user", "content": "[TASK RESUMPTION] Go on.\n<user_message>\nfour\n</user_message>"},
	})
}

func TestRepliesAndUsageBelongToTheirPrompts(t *testing.T) {
	w := newWorld(t)
	s := w.read(w.write("tasks/"+taskID+"/"+oldUIName, sampleUI()))
	assert.Equal(t, []string{"écris un test", "[image]", "go on 😀"}, s.prompts)
	assert.Equal(t, []string{
		"0 THOUGHT Hm.", "0 TEXT I will look.", "0 TOOL_CALL readFile: a.go", "0 TOOL_RESULT package a",
		"0 TOOL_CALL execute_command: go test ./...", "0 TOOL_RESULT ok", "0 TEXT Which?\n\n- A\n- B",
		"2 LOG Offline.", "2 TEXT Interrup",
	}, s.replies)
	assert.Equal(t, history.Usage{Input: 10, Output: 2, CacheRead: 14, CostUSD: new(0.25)}, s.Subtasks[0].Usage)
	assert.Equal(t, history.Usage{Output: 3, CacheWrite: 4, CostUSD: new(1.5)}, s.Subtasks[1].Usage)
	assert.Equal(t, history.Subtask{Prompt: "go on 😀", Time: timeOf(start + 16_000), NoDiffReason: noCheckpoints},
		s.Subtasks[2])
}

func TestHugeRequestKeepsItsUsage(t *testing.T) {
	w := newWorld(t)
	for _, shift := range []string{"", "x"} {
		sent := encode(shift + strings.Repeat("x", jsonfile.MaxString-100) + strings.Repeat(`"`, 20_000))
		s := w.read(w.task(taskID, say("text", "one"), say("api_req_started", `{"request":`+sent+`,"tokensIn":9}`)))
		assert.EqualValues(t, 9, s.Subtasks[0].Usage.Input)
	}
}

func TestWithoutUIFileTheAPIHistoryIsRead(t *testing.T) {
	w := newWorld(t)
	s := w.read(w.write("tasks/"+taskID+"/"+apiName, sampleAPI()))
	assert.Equal(t, []string{"one", "two", "three", "four"}, s.prompts)
	assert.Equal(t, []string{
		"0 THOUGHT Hm.", "0 TEXT Looking.", "0 TOOL_CALL read_file: a.xml", "0 TOOL_RESULT <answer>42</answer>",
		"0 TEXT Which?", "1 TOOL_CALL execute_command: ls", "2 TEXT Done.",
	}, s.replies)
	assert.Equal(t, "my app", s.Project())
	assert.Equal(t, timeOf(start), s.Subtasks[0].Time)
	assert.Len(t, s.Warnings, 1)
}

func TestFileCutShortKeepsItsWholeEntries(t *testing.T) {
	w := newWorld(t)
	whole := uiFile(say("text", "one"), prompt("two"), say("text", "Sure."), prompt("three"))
	cut, _, _ := strings.Cut(whole, "hree")
	for content, want := range map[string][]string{
		cut:         {"one", "two"},
		whole + "]": {"one", "two", "three"},
	} {
		s := w.read(w.write("tasks/"+taskID+"/"+uiName, content))
		assert.Equal(t, want, s.prompts)
		assert.Equal(t, []string{"1 TEXT Sure."}, s.replies)
		assert.Contains(t, strings.Join(s.Warnings, ""), uiName+" is damaged")
		assert.True(t, s.Partial)
	}
}

func TestAPIHistoryGivesWhatABrokenUIFileHasLost(t *testing.T) {
	w := newWorld(t)
	w.write("tasks/"+taskID+"/"+apiName, sampleAPI())
	whole := uiFile(say("text", "one"), request(), prompt("two"), say("text", "Sure."), prompt("three"))
	cut, _, _ := strings.Cut(whole, "hree")
	for _, content := range []string{"", "{}", strings.Replace(cut, `"one"`, "one", 1), cut} {
		s := w.read(w.write("tasks/"+taskID+"/"+uiName, content))
		assert.Equal(t, []string{"one", "two", "three", "four"}, s.prompts)
		assert.Equal(t, "2 TEXT Done.", s.replies[len(s.replies)-1])
		assert.True(t, s.Partial)
	}
}

func TestRepliesAgreeWithTheOutlineWhenTheFileChanges(t *testing.T) {
	w := newWorld(t)
	s := w.read(w.task(taskID, say("text", "one")))
	collect := func() (bodies []string, last error) {
		for m, err := range s.Messages(t.Context()) {
			bodies, last = append(bodies, m.Body), err
		}
		return bodies, last
	}
	w.task(taskID, say("text", "one"), say("text", "First."), prompt("two"), say("text", "Second."))
	bodies, err := collect()
	assert.NoError(t, err)
	assert.Equal(t, []string{"First."}, bodies)

	w.write("tasks/"+taskID+"/"+uiName, "[")
	_, err = collect()
	assert.ErrorIs(t, err, jsonfile.ErrDamaged)
}

func TestOrdinaryWaysOfSavingGiveTheSameResult(t *testing.T) {
	w := newWorld(t)
	for _, plain := range []string{sampleUI(), sampleAPI()} {
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, []byte(plain), "", "\t"))
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
		require.NoError(t, err)
		original := w.write("plain.json", plain)
		want := w.read(original)
		for name, content := range map[string]string{
			"byte-order mark": "\uFEFF" + plain,
			"UTF-16":          utf16,
			"indented":        indented.String() + "\n",
			"CRLF":            strings.ReplaceAll(indented.String(), "\n", "\r\n"),
			"CR":              strings.ReplaceAll(indented.String(), "\n", "\r"),
			"escaped":         strings.NewReplacer("é", `\u00e9`, "😀", `\ud83d\ude00`, "/", `\/`).Replace(plain),
		} {
			path := w.write("a folder/"+name+".json", content)
			got := w.read(path)
			assert.Equal(t, want.Subtasks, got.Subtasks, name)
			assert.Equal(t, want.replies, got.replies, name)
			assert.Equal(t, want.Project(), got.Project(), name)
			assert.Equal(t, want.Warnings, got.Warnings, name)
			assert.Equal(t, w.entry(original).ID, w.entry(path).ID, name)
		}
	}
}

func FuzzUIFile(f *testing.F) {
	f.Add(sampleUI())
	f.Add(uiFile(say("task", "a"), checkpoint("aaaa"), edit("a"), prompt("b"), saved("aaaa", "bbbb"), checkpoint("cccc")))
	f.Fuzz(func(t *testing.T, content string) { checkParser(t, &uiParser{}, content) })
}

func FuzzAPIHistory(f *testing.F) {
	f.Add(sampleAPI())
	f.Fuzz(func(t *testing.T, content string) { checkParser(t, &apiParser{}, content) })
}

// checkParser checks that whatever a file holds gives text that the server takes, and a diff or a reason.
func checkParser(t *testing.T, p parser, content string) {
	t.Helper()
	storable := func(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }
	var all []event
	for _, m := range gjson.Parse(content).Array() {
		if json.Valid([]byte(m.Raw)) {
			all = append(all, p.parse(m)...)
		}
	}
	o, commits := &outline{}, snapshots{"aaaa": {Hash: "aaaa"}, "bbbb": {Hash: "bbbb", Parents: []string{"aaaa"}}}
	for _, e := range append(all, p.flush()...) {
		if o.add(e); e.isReply() {
			m := e.message(0)
			require.True(t, storable(m.Body))
			require.True(t, m.Data == nil || json.Valid(m.Data))
			require.False(t, m.Kind == kindCall && strings.Contains(m.Body, "\n"))
		}
	}
	o.assignDiffs(commits, "")
	for _, s := range o.subtasks {
		require.True(t, storable(s.Prompt))
		require.NotEqual(t, s.Diff == nil, s.NoDiffReason == "")
		require.GreaterOrEqual(t, min(s.Usage.Input, s.Usage.Output, s.Usage.CacheRead, s.Usage.CacheWrite), int64(0))
	}
}

func TestCachedTokensThatRooCountsAsInputCountOnce(t *testing.T) {
	w := newWorld(t)
	for request, input := range map[string]int64{
		`{"apiProtocol":"openai","tokensIn":100,"cacheReads":60,"cacheWrites":30}`:  10,
		`{"apiProtocol":"anthropic","tokensIn":4,"cacheReads":60,"cacheWrites":30}`: 4,
		`{"tokensIn":100,"cacheReads":60,"cacheWrites":30}`:                         100,
	} {
		s := w.read(w.task(taskID, say("text", "one"), say("api_req_started", request)))
		assert.Equal(t, history.Usage{Input: input, CacheRead: 60, CacheWrite: 30}, s.Subtasks[0].Usage, request)
	}
}

func TestRequestsThatARestoreRemovedStillCount(t *testing.T) {
	w := newWorld(t)
	for kind, input := range map[string]int64{"deleted_api_reqs": 100, "api_req_deleted": 10} {
		s := w.read(w.task(taskID, say("text", "one"), say(kind, `{"tokensIn":100,"tokensOut":7,"cacheReads":90,"cost":0.5}`)))
		assert.Equal(t, history.Usage{Input: input, Output: 7, CacheRead: 90, CostUSD: new(0.5)}, s.Subtasks[0].Usage, kind)
	}
}

func TestPromptWithoutTextNamesWhatWasAttached(t *testing.T) {
	w := newWorld(t)
	images := []string{"data:image/png;base64,AAAA"}
	ui := uiFile(with(say("task", ""), "images", images), with(prompt("Like this"), "images", images), with(prompt(" "), "files", []string{"a.pdf"}))
	assert.Equal(t, []string{"[image]", "Like this", "[file]"}, w.read(w.write("ui/tasks/"+taskID+"/"+uiName, ui)).prompts)

	image := object{"type": "image"}
	api := encode([]object{
		{"role": "user", "content": []object{{"type": "text", "text": "<task>\n\n</task>"}, image}},
		{"role": "assistant", "content": []object{{"type": "tool_use", "id": "1", "name": "ask_followup_question"}}},
		{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": "1", "content": []object{{"type": "text", "text": "<answer>\n\n</answer>"}, image}}}},
	})
	assert.Equal(t, []string{"[image]", "[image]"}, w.read(w.write("api/tasks/"+taskID+"/api_conversation_history.json", api)).prompts)
}
