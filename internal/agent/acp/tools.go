package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/text"
)

// readOnly are the kinds of tool that change no file.
var readOnly = []sdk.ToolKind{sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink, sdk.ToolKindFetch, sdk.ToolKindSwitchMode}

// toolCall is all that the agent has said of a call, which it may do a field at a time.
type toolCall struct {
	sdk.SessionUpdateToolCall
	announced bool
	step      *agent.Step // nil if it is none
}

func asUpdate(c *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Name: sdk.PatchFromPtr(c.Name), Title: sdk.PatchSet(c.Title), Kind: sdk.PatchSet(c.Kind),
		Status: sdk.PatchSet(c.Status), RawInput: sdk.PatchSet(c.RawInput), RawOutput: sdk.PatchSet(c.RawOutput),
		Content: sdk.PatchSet(c.Content), Locations: sdk.PatchSet(c.Locations),
	}
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, ok := p.Value(); ok {
		*field = value
	}
}

// merge adds an update to what is known of its call.
func (r *run) merge(u sdk.ToolCallUpdate) *toolCall {
	c := r.calls[u.ToolCallId]
	if c == nil {
		c = &toolCall{}
		c.ToolCallId, r.calls[u.ToolCallId] = u.ToolCallId, c
	}
	c.Name = cmp.Or(u.Name.Ptr(), c.Name)
	patch(&c.Title, u.Title)
	patch(&c.Kind, u.Kind)
	patch(&c.Status, u.Status)
	patch(&c.RawInput, u.RawInput)
	patch(&c.RawOutput, u.RawOutput)
	patch(&c.Content, u.Content)
	patch(&c.Locations, u.Locations)
	return c
}

func (r *run) updateCall(u sdk.ToolCallUpdate) {
	c := r.calls[u.ToolCallId]
	if status, _ := u.Status.Value(); c != nil && c.over() {
		if status != sdk.ToolCallStatusPending && status != sdk.ToolCallStatusInProgress {
			return // Cline says twice that a denied call has failed.
		}
		delete(r.calls, u.ToolCallId) // Some models use an id again.
	}
	// A pending call with no input is still being written by the model.
	if c = r.merge(u); c.over() || c.Status == sdk.ToolCallStatusInProgress || c.hasRawInput() {
		r.announce(c)
	}
	if c.over() {
		r.finish(c)
	}
}

func (r *run) announce(c *toolCall) {
	if c.announced {
		return
	}
	c.announced = true
	r.speech.flush()
	input := c.input()
	var shown any = input
	if len(input) > agent.MaxExcerpt {
		shown = agent.Excerpt(string(input))
	}
	r.host.Message(agent.Message{
		Kind: agent.ToolCall, Body: c.gist(), Data: agent.Encode(object{"tool": c.tool(), "input": shown, "id": c.ToolCallId}),
	})
	c.step = r.steps.beginCall(c)
}

func (r *run) finish(c *toolCall) {
	r.asks.withdraw(func(a *ask) bool { return a.call == c })
	failed := c.Status == sdk.ToolCallStatusFailed
	r.host.Message(agent.Message{
		Kind: agent.ToolResult, Body: c.output(), Data: agent.Encode(object{"id": c.ToolCallId, "isError": failed}),
	})
	r.steps.endCall(c, failed)
	if !slices.Contains(readOnly, c.Kind) {
		r.host.Checkpoint()
	}
	c.RawInput, c.RawOutput, c.Content = nil, nil, nil
}

// abandonCalls is for the end of a turn. Gemini CLI, for one, says no more of a call that was denied.
func (r *run) abandonCalls() {
	for _, c := range r.calls {
		if !c.over() {
			r.steps.endCall(c, true)
		}
	}
	clear(r.calls)
}

func (c *toolCall) over() bool {
	return c.Status == sdk.ToolCallStatusCompleted || c.Status == sdk.ToolCallStatusFailed
}

// tool is the tool's name, or its kind if the agent gives none.
func (c *toolCall) tool() string {
	return text.MendLine(cmp.Or(text.Of(c.Name), string(c.Kind), string(sdk.ToolKindOther)))
}

// gist is the call on one line.
func (c *toolCall) gist() string {
	if text.Blank(c.Title) {
		return agent.Gist(c.tool(), c.RawInput)
	}
	return text.MendLine(strings.Join(strings.Fields(c.Title), " "))
}

func (c *toolCall) hasRawInput() bool {
	raw := string(c.RawInput)
	return raw != "" && raw != "null" && raw != "{}"
}

// input is the tool's own if the agent gives it. Gemini CLI gives a command as the title, and an edit as a diff.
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
	output := strings.Join(parts, "\n")
	if text.Blank(output) && json.Unmarshal(c.RawOutput, &output) != nil {
		output = string(c.RawOutput)
	}
	if text.Blank(output) {
		return "(no output)"
	}
	return agent.Excerpt(output)
}
