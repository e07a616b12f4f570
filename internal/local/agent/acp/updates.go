package acp

import (
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// handle processes a message that the agent sends during a turn.
func (r *run) handle(m *message) {
	switch {
	case m.Method == sdk.ClientMethodSessionUpdate:
		var n sdk.SessionNotification
		// Updates that this version of the protocol does not know are ignored.
		if json.Unmarshal(m.Params, &n) == nil && n.SessionId == r.session {
			r.signals.note(gjson.GetBytes(m.Params, "update"))
			r.update(&n.Update)
		}
	case m.Method == sdk.ClientMethodSessionRequestPermission && m.ID != nil:
		r.askPermission(m)
	case m.Method == sdk.ProtocolMethodCancelRequest:
		var params struct{ RequestID json.RawMessage }
		_ = json.Unmarshal(m.Params, &params)
		r.pendingRequests.withdraw(func(a *pendingRequest) bool { return a.request == string(params.RequestID) })
	default:
		r.client.rejectRequest(m)
	}
}

func (r *run) update(u *sdk.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil:
		r.acted = true
		r.textStream.add(agent.Text, u.AgentMessageChunk.MessageId, u.AgentMessageChunk.Content)
	case u.AgentThoughtChunk != nil:
		r.textStream.add(agent.Thought, u.AgentThoughtChunk.MessageId, u.AgentThoughtChunk.Content)
	case u.ToolCall != nil:
		r.updateCall(asUpdate(u.ToolCall))
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		r.updateCall(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Name: c.Name, Title: c.Title, Kind: c.Kind, Status: c.Status,
			RawInput: c.RawInput, RawOutput: c.RawOutput, Content: c.Content, Locations: c.Locations, Meta: c.Meta,
		})
	case u.Plan != nil:
		r.textStream.flush()
		r.steps.plan(u.Plan.Entries)
	case u.UsageUpdate != nil:
		r.usageMeter.setCost(u.UsageUpdate.Cost)
	}
}

// textStream joins the chunks that an agent streams into whole messages.
type textStream struct {
	host agent.Host
	last string // the latest message of text

	kind    agent.MessageKind
	id      sdk.MessageId
	pending strings.Builder
}

func (s *textStream) add(kind agent.MessageKind, id *sdk.MessageId, chunk sdk.ContentBlock) {
	if id == nil {
		id = &s.id
	}
	if kind != s.kind || *id != s.id {
		s.flush()
		s.kind, s.id = kind, *id
	}
	if s.pending.Len() <= text.MaxBody { // Anything beyond that would be truncated anyway.
		s.pending.WriteString(textOf(chunk))
	}
}

// flush ends the message that is being streamed.
func (s *textStream) flush() {
	if body := s.reportMessage(s.kind, s.pending.String()); body != "" && s.kind == agent.Text {
		s.last = body
	}
	s.pending.Reset()
}

// reportMessage reports a message that is not blank, and returns it as it was reported.
func (s *textStream) reportMessage(kind agent.MessageKind, body string) string {
	if text.Blank(body) {
		return ""
	}
	body = text.SanitizeBody(body)
	s.host.Message(agent.Message{Kind: kind, Body: body})
	return body
}

func textOf(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	case block.Image != nil:
		return "[image]"
	case block.Audio != nil:
		return "[audio]"
	}
	return "[resource]"
}
