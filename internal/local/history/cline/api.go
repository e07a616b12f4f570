package cline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/history"
)

var (
	promptTag = regexp.MustCompile(`<(task|feedback|answer|user_message)>`)
	// announcedTag matches a prompt's tag after the phrase with which Cline introduces one. Any other tag in a tool's
	// output comes from the file or the page that the tool read.
	announcedTag = regexp.MustCompile(`(?:following feedback|following context|task continuation|respond to[^\n]*):\s*` +
		`<(feedback|user_message)>`)
)

// userFacingTools are the tools that address the user, and whose result is the user's answer. The value is the
// parameter that holds the text.
var userFacingTools = map[string]string{
	"attempt_completion": "result", "ask_followup_question": "question",
	"plan_mode_respond": "response", "plan_mode_response": "response",
}

// apiParser reads the API history.
type apiParser struct {
	started bool
	tools   map[string]string // the names of the latest native calls, by id
}

func (p *apiParser) parse(m gjson.Result) []event {
	var out []event
	switch role := m.Get("role").Str; {
	case m.Get("isSummary").Bool() || m.Get("isTruncationMarker").Bool():
	case role == "user" && !p.started:
		p.started = true
		out = []event{firstPrompt(textsOf(m.Get("content")))}
	case role == "user":
		out = p.user(m.Get("content"))
	case role == "assistant" && p.started:
		out = p.assistant(m.Get("content"))
	}
	for i := range out {
		out[i].time = timeOf(m.Get("ts").Float())
		if out[i].kind == kindPrompt {
			out[i].body = history.PromptText(out[i].body, imagesIn(m.Get("content")), 0)
		}
	}
	return out
}

func (*apiParser) flush() []event { return nil }

// blocksOf returns a message's content as blocks. A string becomes one text block.
func blocksOf(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"type":"text","text":` + content.Raw + `}`)}
	}
	return content.Array()
}

func textsOf(content gjson.Result) (texts []string) {
	for _, block := range blocksOf(content) {
		if s := block.Get("text").Str; s != "" {
			texts = append(texts, s)
		}
	}
	return texts
}

// imagesIn counts a message's images, also those in a tool's result.
func imagesIn(content gjson.Result) int {
	return len(content.Get(`#(type=="image")#`).Array()) + len(content.Get(`#.content|@flatten|#(type=="image")#`).Array())
}

func firstPrompt(texts []string) event {
	sent, cwd := splitEnvironment(strings.Join(texts, "\n\n"))
	for _, s := range texts {
		if prompt, ok := tagged(s, promptTag); ok {
			return event{kind: kindPrompt, body: prompt, cwd: cwd}
		}
	}
	return event{kind: kindPrompt, body: sent, cwd: cwd}
}

// tagged returns the text between the first tag that a pattern matches and its last closing tag.
func tagged(s string, opening *regexp.Regexp) (string, bool) {
	m := opening.FindStringSubmatchIndex(s)
	if m == nil {
		return "", false
	}
	end := strings.LastIndex(s, "</"+s[m[2]:m[3]]+">")
	if end < m[1] {
		return "", false
	}
	return strings.TrimSuffix(strings.TrimPrefix(s[m[1]:end], "\n"), "\n"), true
}

func (p *apiParser) user(content gjson.Result) (out []event) {
	tool := "" // the tool that produced the block
	for _, block := range blocksOf(content) {
		s := block.Get("text").Str
		if block.Get("type").Str == "tool_result" {
			tool = cmp.Or(p.tools[block.Get("tool_use_id").Str], "tool")
			s = strings.Join(textsOf(block.Get("content")), "\n")
		}
		s, _ = splitEnvironment(s)
		if m := resultHeader.FindStringSubmatch(s); m != nil {
			if tool, s = m[1], s[len(m[0]):]; s == "" {
				continue // The output is the next block.
			}
		}
		opening, speaking := announcedTag, tool == "" || userFacingTools[tool] != ""
		if speaking {
			opening = promptTag
		}
		if prompt, ok := tagged(s, opening); ok {
			out = append(out, event{kind: kindPrompt, body: prompt})
		} else if prompt := approvalFeedback(s); prompt != "" {
			out = append(out, event{kind: kindPrompt, body: prompt})
		} else if !speaking {
			out = append(out, event{kind: kindResult, body: s})
		}
		tool = ""
	}
	return out
}

// approvalFeedback returns what the user wrote when approving or denying a native tool call in Roo.
func approvalFeedback(result string) string {
	if strings.HasPrefix(result, "{") && slices.Contains([]string{"approved", "denied"}, gjson.Get(result, "status").Str) {
		return gjson.Get(result, "feedback").Str
	}
	return ""
}

func (p *apiParser) assistant(content gjson.Result) (out []event) {
	p.tools = map[string]string{}
	for _, block := range blocksOf(content) {
		switch block.Get("type").Str {
		case "text":
			out = append(out, splitModelText(block.Get("text").Str)...)
		case "thinking", "reasoning":
			out = append(out, event{kind: kindThought, body: block.Get("thinking").Str + block.Get("text").Str})
		case "tool_use":
			p.tools[block.Get("id").Str] = block.Get("name").Str
			out = append(out, callOrText(block.Get("name").Str, fieldsOf(block.Get("input"))))
		}
	}
	return out
}

func callOrText(tool string, input map[string]string) event {
	if parameter := userFacingTools[tool]; parameter != "" {
		return event{kind: kindText, body: input[parameter]}
	}
	return call(tool, input)
}
