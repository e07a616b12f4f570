package cline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// effect is what a tool call can do to the project's files.
type effect int

const (
	noEffect effect = iota
	mayEdit         // a command, or another program's tool
	edits
)

var (
	// readOnlyTool matches the names, in either file, of the tools that change no file.
	readOnlyTool = regexp.MustCompile(`(?i)^(read|list|search_?files|codebase|web|fetch|browser|access|load|ask|attempt|` +
		`plan|switch|finish|update_?todo|summarize|condense|(use_?)?skill|run_?slash)`)
	openEndedTool = regexp.MustCompile(`(?i)^(execute_command|use_mcp|mcp|new_?task|use_?subagents)`)
	// resultHeader starts what a tool returned to the model.
	resultHeader = regexp.MustCompile(`^\[(\w+)(?s:.{0,1000}?)\] Result:\s*`)
)

// call returns the event for a tool call. Its body is the tool's name and the most informative field of its input.
func call(tool string, input map[string]string) event {
	tool = text.SanitizeLine(cmp.Or(strings.Join(strings.Fields(tool), " "), "tool"))
	e := event{kind: kindCall, body: tool, effect: edits}
	switch {
	case readOnlyTool.MatchString(tool):
		e.effect = noEffect
	case openEndedTool.MatchString(tool):
		e.effect = mayEdit
	}
	for _, key := range []string{
		"command", "regex", "query", "path", "file_path", "url", "toolName", "tool_name", "uri", "action", "mode",
	} {
		if words := strings.Fields(text.Prefix(input[key], agent.MaxExcerpt)); len(words) > 0 {
			e.body += ": " + agent.Cut(strings.Join(words, " "), agent.MaxGist)
			break
		}
	}
	kept := map[string]string{}
	for key, value := range input {
		kept[agent.Cut(key, agent.MaxGist)] = agent.Excerpt(value)
	}
	e.data = map[string]any{"tool": tool, "input": kept}
	return e
}

// fieldsOf returns the plain values among the first fields of an object, other than the skipped ones.
func fieldsOf(object gjson.Result, skipped ...string) map[string]string {
	const most = 16
	fields := map[string]string{}
	object.ForEach(func(key, value gjson.Result) bool {
		if key.Str != "" && value.Type != gjson.JSON && !slices.Contains(skipped, key.Str) {
			fields[key.Str] = value.String()
		}
		return len(fields) < most
	})
	if first := object.Get("batchFiles.0.path").Str + object.Get("files.0.path").Str; first != "" {
		fields["path"] = cmp.Or(fields["path"], first)
	}
	return fields
}

// question is the Markdown of a question or a plan, with the answers on offer. Early versions kept plain text.
func question(s string) string {
	q := gjson.Parse(s)
	if !q.IsObject() || !gjson.Valid(s) {
		return s
	}
	var offers strings.Builder
	for _, offer := range append(q.Get("options").Array(), q.Get("suggest").Array()...) {
		offers.WriteString("\n- " + cmp.Or(offer.Get("answer").Str, offer.String()))
	}
	return strings.TrimSpace(q.Get("question").Str + q.Get("response").Str + "\n" + offers.String())
}
