package acp

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// readOnly are the kinds of tool that change no file.
var readOnly = []sdk.ToolKind{sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink, sdk.ToolKindFetch, sdk.ToolKindSwitchMode}

func asUpdate(c *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Name: sdk.PatchFromPtr(c.Name), Title: sdk.PatchSet(c.Title), Kind: sdk.PatchSet(c.Kind),
		Status: sdk.PatchSet(c.Status), RawInput: sdk.PatchSet(c.RawInput), RawOutput: sdk.PatchSet(c.RawOutput),
		Content: sdk.PatchSet(c.Content), Locations: sdk.PatchSet(c.Locations), Meta: sdk.PatchSet(c.Meta),
	}
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, ok := p.Value(); ok {
		*field = value
	}
}

// merge adds an update to what is known of its call.
func (r *run) merge(u sdk.ToolCallUpdate) *toolCall {
	r.acted = true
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
	c.terminal.add(u.Meta)
	return c
}

func (r *run) updateCall(u sdk.ToolCallUpdate) {
	c := r.calls[u.ToolCallId]
	if c != nil && c.isFinished() {
		if !c.isReusedBy(u) {
			if c.terminal.add(u.Meta); c.terminal.exited {
				r.reportLateOutput(c)
			}
			return
		}
		r.reportLateOutput(c)
		delete(r.calls, u.ToolCallId)
	}
	// A pending call may be one that the model is still writing.
	if c = r.merge(u); c.isFinished() || c.Status == sdk.ToolCallStatusInProgress || c.hasRawInput() && !c.hasBareTitle() {
		r.announce(c)
	}
	if c.isFinished() {
		r.finish(c)
	}
}

func (r *run) announce(c *toolCall) {
	if c.announced {
		return
	}
	c.announced = true
	r.textStream.flush()
	r.host.Message(agent.Message{Kind: agent.ToolCall, Body: c.oneLine(), Data: agent.CallData(string(c.ToolCallId), c.tool(), c.input())})
	c.step = r.steps.beginCall(c)
	if strings.HasSuffix(r.client.toolName(c, nil), "ask_human") { // That tool asks the server directly, not through the driver.
		c.answered = r.host.Note(c.oneLine() + " " + string(c.input()))
	}
}

func (r *run) finish(c *toolCall) {
	r.pendingRequests.withdraw(func(a *pendingRequest) bool { return a.call == c })
	failed := c.Status == sdk.ToolCallStatusFailed
	if c.answered != nil && !failed {
		c.answered()
	}
	r.host.Message(agent.Message{
		Kind: agent.ToolResult, Body: c.output(), Data: agent.Encode(object{"id": c.ToolCallId, "isError": failed}),
	})
	r.steps.endCall(c, failed)
	if todos := c.todos(); todos != nil && !failed {
		r.steps.plan(todos)
	} else if !slices.Contains(readOnly, c.Kind) {
		r.host.Checkpoint()
	}
	c.RawInput, c.RawOutput, c.Content, c.terminal = nil, nil, nil, terminal{}
}

// reportLateOutput reports the output that a command printed after its call finished, or that is still unreported when
// the turn ends.
func (r *run) reportLateOutput(c *toolCall) {
	if output := c.terminal.String(); !text.Blank(output) {
		r.host.Message(agent.Message{
			Kind: agent.ToolResult, Body: agent.Excerpt(output), Data: agent.Encode(object{"id": c.ToolCallId, "isError": c.terminal.exitCode != 0}),
		})
	}
	c.terminal = terminal{}
}

// abandonCalls finishes the calls that are still open at the end of a turn. Gemini CLI, for example, never finishes a
// denied call or its request to read an attachment.
func (r *run) abandonCalls(cutShort bool) {
	for _, c := range r.calls {
		if r.reportLateOutput(c); !c.isFinished() {
			r.steps.endCall(c, !c.allowed.Load() || cutShort)
		}
	}
	clear(r.calls)
}
