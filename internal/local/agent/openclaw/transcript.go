package openclaw

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

const (
	pageSize = 12
	// maxChars keeps each message under 128 KiB, above which the gateway replaces it with a placeholder.
	maxChars = 20_000
	// maxWholeChars is the most that the gateway gives of one message.
	maxWholeChars = 500_000
)

// page is a part of a transcript, counted from its end, with the session's state.
type page struct {
	Messages   []message
	HasMore    bool
	NextOffset int
	// PendingInputs are the prompts that the gateway accepted and has not given to the agent.
	PendingInputs struct {
		Items []struct{ RunID, State string }
	}
	SessionInfo struct {
		HasActiveRun         bool
		Status, LastRunError string
	}
}

// message is a transcript's entry, or a part of one: the gateway may split an entry, and the parts share its id.
type message struct {
	Role, StopReason     string
	Content              content
	ToolCallID, ToolName string
	IsError              bool
	Usage                *usage
	Meta                 struct {
		ID, IdempotencyKey string
		Truncated          bool
	} `json:"__openclaw"`
}

type usage struct {
	Input, Output, CacheRead, CacheWrite int64
	Cost                                 struct{ Total float64 }
}

type block struct {
	Type, Text, Thinking, ID, Name string
	Arguments                      json.RawMessage
	// ToolName and Content are set for a toolResult.
	ToolName string
	Content  content
}

// results returns the tool results in an entry. When the agent calls a tool through another tool, as Tool Search does
// by default, the result is a block in a separate entry.
func (m message) results() (results []block) {
	if m.Role == "toolResult" {
		return []block{{ToolName: m.ToolName, Content: m.Content}}
	}
	for _, b := range m.Content {
		if b.Type == "toolResult" {
			results = append(results, b)
		}
	}
	return results
}

// target returns the name of the tool that a call is meant for.
func (b block) target() string {
	var through struct{ ID string }
	if b.Name == "tool_call" && json.Unmarshal(b.Arguments, &through) == nil {
		return through.ID
	}
	return b.Name
}

// content is a list of blocks, or a string that stands for one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	var words string
	if json.Unmarshal(data, &words) == nil {
		*c = content{{Type: "text", Text: words}}
		return nil
	}
	_ = json.Unmarshal(data, (*[]block)(c)) // A block of a kind that is unknown here must not hide the rest.
	return nil
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if b.Type == "text" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// willContinueRun reports whether the gateway is going to continue a run by itself, as it does a few seconds after a restart.
func (p page) willContinueRun() bool {
	return !p.SessionInfo.HasActiveRun && p.SessionInfo.Status == "running"
}

// dropped reports whether the gateway accepted a run, and will never begin it.
func (p page) dropped(runID string) bool {
	return slices.ContainsFunc(p.PendingInputs.Items, func(item struct{ RunID, State string }) bool {
		return item.RunID == runID && item.State != "queued"
	})
}

func (s *session) page(ctx context.Context, offset, limit int) (p page, err error) {
	params := object{"sessionKey": s.key, "limit": limit, "maxChars": maxChars}
	if offset > 0 {
		params["offset"] = offset
	}
	err = s.call(ctx, "chat.history", params, &p)
	return p, err
}

// readBack reads the transcript backwards until a message meets a condition. It returns the latest page, with the
// messages from that one on, or with all of them if none does.
func (s *session) readBack(ctx context.Context, farEnough func(message) bool) (page, error) {
	all, err := s.page(ctx, 0, pageSize)
	for p, offset := all, 0; err == nil && p.HasMore && p.NextOffset > offset && !slices.ContainsFunc(p.Messages, farEnough); {
		offset = p.NextOffset
		p, err = s.page(ctx, offset, pageSize)
		// A transcript that grows meanwhile moves the pages, so that they overlap.
		older := slices.DeleteFunc(slices.Clone(p.Messages), func(m message) bool {
			return slices.ContainsFunc(all.Messages, func(other message) bool { return other.Meta.ID == m.Meta.ID })
		})
		all.Messages = append(older, all.Messages...)
	}
	for i, m := range slices.Backward(all.Messages) {
		if farEnough(m) {
			all.Messages = all.Messages[i:]
			break
		}
	}
	return all, err
}

// fetchFullEntry replaces an assistant entry that a page truncated with a fuller version, if the gateway has one.
func (s *session) fetchFullEntry(ctx context.Context, parts []message) ([]message, error) {
	if parts[0].Role != "assistant" || !slices.ContainsFunc(parts, func(m message) bool { return m.Meta.Truncated }) {
		return parts, nil
	}
	var reply struct{ Message *message }
	err := s.call(ctx, "chat.message.get", object{"sessionKey": s.key, "messageId": parts[0].Meta.ID, "maxChars": maxWholeChars}, &reply)
	switch {
	case isTransientError(err):
		return nil, err
	case reply.Message == nil:
		return parts, nil
	}
	return []message{*reply.Message}, nil
}
