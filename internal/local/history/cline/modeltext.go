package cline

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// proseTag matches the opening tag of reasoning or of a tool call, which a model without native tools writes into its text.
	proseTag = regexp.MustCompile(`<(thinking|execute_command|read_file|write_to_file|replace_in_file|apply_diff|` +
		`insert_content|search_and_replace|edit_file|search_files|list_files|list_code_definition_names|codebase_search|` +
		`browser_action|use_mcp_tool|access_mcp_resource|web_fetch|new_task|switch_mode|update_todo_list|` +
		`ask_followup_question|attempt_completion|plan_mode_respond|plan_mode_response)>`)
	parameterTag = regexp.MustCompile(`<(path|command|regex|query|url|action|tool_name|uri|mode|content|diff|` +
		`result|question|response)>`)
)

// element splits s around the first element whose tag a pattern matches. An element that is never closed runs to the end.
func element(s string, opening *regexp.Regexp) (before, name, inside, after string) {
	m := opening.FindStringSubmatchIndex(s)
	if m == nil {
		return s, "", "", ""
	}
	name = s[m[2]:m[3]]
	inside, after, _ = strings.Cut(s[m[1]:], "</"+name+">")
	return s[:m[0]], name, strings.TrimSpace(inside), after
}

// splitModelText splits a model's text into plain text, reasoning and tool calls.
func splitModelText(s string) (out []event) {
	for s != "" {
		var before, name, inside string
		before, name, inside, s = element(s, proseTag)
		out = append(out, event{kind: kindText, body: strings.TrimSpace(before)})
		if name == "thinking" {
			out = append(out, event{kind: kindThought, body: inside})
		} else if name != "" {
			out = append(out, callOrText(name, parameters(inside)))
		}
	}
	return out
}

func parameters(s string) map[string]string {
	input := map[string]string{}
	for s != "" {
		var name, value string
		if _, name, value, s = element(s, parameterTag); name != "" {
			input[name] = cmp.Or(input[name], value)
		}
	}
	return input
}
