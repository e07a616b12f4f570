package claudetest

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

type object = map[string]any

// Reply is the model's answer to one request. One that calls a tool leads to another request.
type Reply struct {
	blocks  func(Request) []object
	status  int
	headers http.Header
	broken  bool
	hold    *Hold
	fault   agenttest.ProviderFault
}

func fixed(block object) Reply {
	return Reply{blocks: func(Request) []object { return []object{block} }}
}

// Say ends the turn with text.
func Say(text string) Reply { return fixed(object{"type": "text", "text": text}) }

// Think is reasoning, to go before another reply with [Reply.And].
func Think(thought string) Reply {
	return fixed(object{"type": "thinking", "thinking": thought, "signature": "c2NyaXB0ZWQ="})
}

// Tool calls any tool.
func Tool(name string, input map[string]any) Reply {
	return Reply{blocks: func(Request) []object {
		return []object{{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": name, "input": input}}
	}}
}

// Write writes a file. A relative path starts in the project, where no permission is needed.
// Claude Code wants a [Read] before it overwrites a file.
func Write(path, content string) Reply {
	return Tool("Write", object{"file_path": path, "content": content})
}

// Read reads a file.
func Read(path string) Reply { return Tool("Read", object{"file_path": path}) }

// Edit replaces text in a file.
func Edit(path, old, replacement string) Reply {
	return Tool("Edit", object{"file_path": path, "old_string": old, "new_string": replacement})
}

// Bash runs a command. One that only reads or edits the project's files, such as touch, needs no permission.
// One that runs a program, such as "sh build.sh", asks for it.
func Bash(command string) Reply { return Tool("Bash", object{"command": command}) }

// Ask puts a question with two to four options to the person.
func Ask(question string, options ...string) Reply { return AskAll(Question{question, options, false}) }

// Question is one of those in [AskAll].
type Question struct {
	Text    string
	Options []string
	Several bool
}

// AskAll puts up to four questions in one call.
func AskAll(questions ...Question) Reply {
	var all []object
	for _, q := range questions {
		var options []object
		for _, label := range q.Options {
			options = append(options, object{"label": label, "description": "Choose " + label})
		}
		all = append(all, object{"question": q.Text, "header": "Choice", "options": options, "multiSelect": q.Several})
	}
	return Tool("AskUserQuestion", object{"questions": all})
}

// CreateTask adds a step to the plan. A conversation's tasks have the ids "1", "2" and so on.
func CreateTask(title string) Reply {
	return Tool("TaskCreate", object{"subject": title, "description": title})
}

// UpdateTask makes a step "in_progress", "completed" or "deleted".
func UpdateTask(id, status string) Reply {
	return Tool("TaskUpdate", object{"taskId": id, "status": status})
}

// Subagent hands a prompt, which should hold a marker of its own, to a subagent.
func Subagent(prompt string) Reply {
	return Tool("Agent", object{"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"})
}

var planFile = regexp.MustCompile(`/\S+/plans/\S+\.md`)

// WritePlan writes the file that Claude Code names in plan mode, for [ProposePlan] to show.
func WritePlan(plan string) Reply {
	return Reply{blocks: func(r Request) []object { return Write(planFile.FindString(r.Prompts), plan).blocks(r) }}
}

// ProposePlan asks to leave plan mode.
func ProposePlan() Reply { return Tool("ExitPlanMode", object{}) }

// Fail is an API error. headers alternate between names and values. A 400, 403 or 404 repeats until the conversation
// has a new prompt, because Claude Code reacts to one by retrying the request in other forms and on other models.
func Fail(status int, headers ...string) Reply {
	r := Reply{status: status, headers: http.Header{}}
	for pair := range slices.Chunk(headers, 2) {
		r.headers.Set(pair[0], pair[1])
	}
	return r
}

// Fault is a provider failure. Every later request fails too, such as one that compacts the conversation.
func Fault(fault agenttest.ProviderFault) Reply { return Reply{fault: fault} }

func (r Reply) lasts() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusForbidden || r.status == http.StatusNotFound
}

// BreakOff begins a reply and drops the connection.
func BreakOff() Reply {
	r := Say("")
	r.broken = true
	return r
}

// And makes one reply of two, such as text and a tool call, or two calls at once.
func (r Reply) And(more Reply) Reply {
	first := r.blocks
	r.blocks = func(request Request) []object { return append(first(request), more.blocks(request)...) }
	return r
}

// After keeps the agent waiting for the reply until hold is released.
func (r Reply) After(hold *Hold) Reply {
	r.hold = hold
	return r
}
