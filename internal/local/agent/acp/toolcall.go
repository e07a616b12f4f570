package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// toolCall accumulates what the agent has reported about a call, which can arrive one field at a time.
type toolCall struct {
	sdk.SessionUpdateToolCall
	announced bool
	terminal  terminal
	allowed   atomic.Bool
	step      *agent.Step // nil if the call is not shown as a step
	answered  func()      // nil unless it is a question for a person
}

// isReusedBy reports whether an update starts a new call with the id of this finished one, as some models do. That must
// be told apart from a repeat: Cline reports a denied call a second time, from start to end.
func (c *toolCall) isReusedBy(u sdk.ToolCallUpdate) bool {
	status, _ := u.Status.Value()
	title, titled := u.Title.Value()
	startConversation := status == sdk.ToolCallStatusPending || status == sdk.ToolCallStatusInProgress
	return startConversation && (c.Status == sdk.ToolCallStatusCompleted || titled && title != c.Title)
}

func (c *toolCall) isFinished() bool {
	return c.Status == sdk.ToolCallStatusCompleted || c.Status == sdk.ToolCallStatusFailed
}

// tool is the tool's name, or its kind if the agent gives none.
func (c *toolCall) tool() string {
	return text.SanitizeLine(cmp.Or(text.Of(c.Name), string(c.Kind), string(sdk.ToolKindOther)))
}

// oneLine summarizes the call on one line.
func (c *toolCall) oneLine() string {
	title := strings.Join(strings.Fields(c.Title), " ")
	if !c.hasBareTitle() {
		return text.SanitizeLine(title)
	}
	if title = cmp.Or(title, c.tool()); len(c.Locations) > 0 && c.Kind != sdk.ToolKindExecute {
		return agent.Gist(title, agent.Encode(object{"file_path": c.Locations[0].Path}))
	}
	return agent.Gist(title, c.RawInput)
}

// hasBareTitle reports whether the title is at most the tool's name, as OpenCode's are.
func (c *toolCall) hasBareTitle() bool {
	return text.Blank(c.Title) || !strings.Contains(c.Title, " ") && !bytes.Contains(c.RawInput, agent.Encode(c.Title))
}

// todos returns the plan in a call that writes one, which OpenCode reports in no other way.
func (c *toolCall) todos() []sdk.PlanEntry {
	var input struct {
		Todos []struct{ Content, Status string }
	}
	_ = json.Unmarshal(c.RawInput, &input) // Other tools have other inputs.
	var entries []sdk.PlanEntry
	for _, todo := range input.Todos {
		if todo.Content != "" && todo.Status != "cancelled" {
			entries = append(entries, sdk.PlanEntry{Content: todo.Content, Status: sdk.PlanEntryStatus(todo.Status)})
		}
	}
	return entries
}

func (c *toolCall) hasRawInput() bool {
	raw := string(c.RawInput)
	return raw != "" && raw != "null" && raw != "{}"
}

// input returns the tool's raw input if the agent gives it. Gemini CLI instead gives a command as the title, and an
// edit as a diff.
func (c *toolCall) input() json.RawMessage {
	if c.hasRawInput() {
		return c.RawInput
	}
	return agent.Encode(struct {
		Title     string                 `json:"title"`
		Content   []sdk.ToolCallContent  `json:"content,omitempty"`
		Locations []sdk.ToolCallLocation `json:"locations,omitempty"`
	}{c.Title, c.Content, c.Locations})
}

func (c *toolCall) output() string {
	var parts []string
	for _, part := range c.Content {
		if part.Content != nil {
			parts = append(parts, textOf(part.Content.Content))
		} else if part.Diff != nil {
			parts = append(parts, "[diff of "+part.Diff.Path+"]")
		}
	}
	output := cmp.Or(c.terminal.String(), strings.Join(parts, "\n"))
	if text.Blank(output) && json.Unmarshal(c.RawOutput, &output) != nil {
		output = string(c.RawOutput)
	}
	if text.Blank(output) {
		return "(no output)"
	}
	return agent.Excerpt(output)
}
