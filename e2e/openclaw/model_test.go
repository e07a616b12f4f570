//go:build interop && (linux || darwin)

package openclaw_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// perReply is the usage of each of the model's replies.
var perReply = agent.Usage{Input: 80, Output: 7, CacheRead: 20}

const lastWord = "Done."

// reply is one of the model's responses: text, a tool call or a refusal.
type reply struct {
	text, tool string
	args       object
	status     int
	// fault is persistent: it is also the response when the gateway retries.
	fault agenttest.ProviderFault
}

func say(text string) reply { return reply{text: text} }

// shell runs a command in the project's directory, and waits for it.
func shell(command string) reply {
	return reply{tool: "exec", args: object{"command": command, "yieldMs": 120_000}}
}

func background(command string) reply {
	return reply{tool: "exec", args: object{"command": command, "background": true}}
}

// errand calls one of Errand's tools for the execution.
func errand(tool string, args object) reply { return reply{tool: "errand__" + tool, args: args} }

// model implements OpenAI's chat completions API. Like a real model, it learns the execution's id and the project's
// directory only from its system prompt.
type model struct {
	url string

	mu      sync.Mutex // guards the rest
	scripts map[string][]reply
	heard   map[string][]string // the user's messages in each execution's latest request
}

func newModel(t *testing.T) *model {
	t.Helper()
	m := &model{scripts: map[string][]reply{agent.CutOff: nil}, heard: map[string][]string{}}
	server := httptest.NewUnstartedServer(m)
	server.Config.SetKeepAlivesEnabled(false) // An idle connection would count as the driver's leak.
	server.Start()
	t.Cleanup(server.Close)
	m.url = server.URL + "/v1"
	return m
}

// prompt returns a prompt that the model answers with each reply in turn, and then with lastWord.
func (m *model) prompt(replies ...reply) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	marker := rand.Text()
	m.scripts[marker] = replies
	return marker
}

func (m *model) heardBy(executionID string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.heard[executionID], "\n")
}

var briefed = regexp.MustCompile(`Execution id: (\S*)\nProject directory: "(.*)"`)

func (m *model) choose(messages []gjson.Result) reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	briefing := briefed.FindStringSubmatch(textOf(messages[0]))
	if briefing == nil {
		return reply{status: http.StatusBadRequest}
	}
	var heard []string
	var script []reply
	for _, message := range messages {
		switch role := message.Get("role").Str; {
		case role == "assistant" && len(script) > 0 && script[0].fault == "":
			script = script[1:]
		case role == "user":
			words := textOf(message)
			heard = append(heard, words)
			for marker, replies := range m.scripts {
				if strings.Contains(words, marker) {
					script = replies
				}
			}
		}
	}
	m.heard[briefing[1]] = heard
	next := append(slices.Clone(script), say(lastWord))[0]
	if next.args = maps.Clone(next.args); next.tool == "exec" {
		next.args["workdir"] = briefing[2]
	} else if next.tool != "" {
		next.args["executionId"] = briefing[1]
		next.tool, next.args = "tool_call", object{"id": next.tool, "args": next.args} // By default, Tool Search hides MCP tools.
	}
	return next
}

func textOf(message gjson.Result) (text string) {
	content := message.Get("content")
	for _, part := range content.Get("#.text").Array() {
		text += part.Str
	}
	if content.IsArray() {
		return text
	}
	return content.Str
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	next := m.choose(gjson.GetBytes(body, "messages").Array())
	if next.fault != "" {
		next.fault.ServeHTTP(w, r)
		return
	}
	if next.status != 0 {
		http.Error(w, `{"error":{"message":"scripted refusal"}}`, next.status)
		return
	}
	choice := object{"delta": object{"role": "assistant", "content": next.text}, "finish_reason": "stop"}
	if next.tool != "" {
		call := object{"index": 0, "id": rand.Text(), "type": "function", "function": object{"name": next.tool, "arguments": string(agent.Encode(next.args))}}
		choice = object{"delta": object{"role": "assistant", "tool_calls": []object{call}}, "finish_reason": "tool_calls"}
	}
	usage := object{
		"prompt_tokens": perReply.Input + perReply.CacheRead, "completion_tokens": perReply.Output,
		"prompt_tokens_details": object{"cached_tokens": perReply.CacheRead},
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", agent.Encode(object{"choices": []object{choice}, "usage": usage}))
}
