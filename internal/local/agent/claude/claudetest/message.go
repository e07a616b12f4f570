package claudetest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
)

// message is a reply in the API's own form.
type message struct {
	model, stopReason string
	blocks            []object
}

func newMessage(model string, blocks []object) message {
	m := message{model: model, stopReason: "end_turn", blocks: blocks}
	for _, block := range blocks {
		if block["type"] == "tool_use" {
			m.stopReason = "tool_use"
		}
	}
	return m
}

func (m message) with(blocks []object, stopReason any, outputTokens int64) object {
	return object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": m.model,
		"content": blocks, "stop_reason": stopReason,
		"usage": object{
			"input_tokens": PerReply.Input, "output_tokens": outputTokens,
			"cache_read_input_tokens": PerReply.CacheRead, "cache_creation_input_tokens": PerReply.CacheWrite,
		},
	}
}

func (m message) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(m.with(m.blocks, m.stopReason, PerReply.Output))
}

// begin starts the stream, with a placeholder for the output token count as in the real API.
func (m message) begin(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	event(w, "message_start", object{"message": m.with([]object{}, nil, 1)})
}

func (m message) breakOff(w http.ResponseWriter) {
	m.begin(w)
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

func (m message) stream(w http.ResponseWriter) {
	m.begin(w)
	for i, block := range m.blocks {
		start := maps.Clone(block)
		var delta object
		switch block["type"] {
		case "text":
			start["text"], delta = "", object{"type": "text_delta", "text": block["text"]}
		case "thinking":
			start["thinking"], delta = "", object{"type": "thinking_delta", "thinking": block["thinking"]}
		default:
			input, _ := json.Marshal(block["input"])
			start["input"], delta = object{}, object{"type": "input_json_delta", "partial_json": string(input)}
		}
		event(w, "content_block_start", object{"index": i, "content_block": start})
		event(w, "content_block_delta", object{"index": i, "delta": delta})
		event(w, "content_block_stop", object{"index": i})
	}
	event(w, "message_delta", object{
		"delta": object{"stop_reason": m.stopReason}, "usage": object{"output_tokens": PerReply.Output},
	})
	event(w, "message_stop", object{})
}

func event(w http.ResponseWriter, kind string, fields object) {
	fields["type"] = kind
	data, _ := json.Marshal(fields)
	_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
}

func (r Reply) refuse(w http.ResponseWriter) {
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		429: "rate_limit_error", 529: "overloaded_error",
	}[r.status]
	if kind == "" {
		kind = "api_error"
	}
	maps.Copy(w.Header(), r.headers)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": kind, "message": "the script says no"}})
}
