package claude

import "encoding/json"

// object is a JSON object to be sent to Claude Code.
type object = map[string]any

// line is one line of Claude Code's output. Which fields it has depends on its type.
type line struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`

	// system
	Status         string
	PermissionMode string
	Model          string
	Attempt        int
	RetryDelayMS   float64 `json:"retry_delay_ms"`
	ErrorStatus    int     `json:"error_status"`
	Error          string
	UsageLimit     struct {
		ResetsAt float64 `json:"resets_at"`
	} `json:"usage_limit"`
	Content, Level string
	StopsTurn      bool `json:"prevent_continuation"`

	// assistant, user
	Message         modelMessage
	ParentToolUseID string `json:"parent_tool_use_id"` // set on a subagent's lines
	IsAPIError      bool   `json:"is_api_error_message"`

	// stream_event
	Event struct {
		Type    string
		Message modelMessage
		Usage   tokens
	}

	// command_lifecycle
	CommandUUID string `json:"command_uuid"`
	State       string

	// rate_limit_event
	RateLimit struct {
		Status, OverageStatus string
		ResetsAt              float64
		IsUsingOverage        bool
	} `json:"rate_limit_info"`

	// control_request, control_cancel_request, control_response
	RequestID string `json:"request_id"`
	Request   request
	Response  struct {
		Subtype   string
		RequestID string `json:"request_id"`
		Response  struct {
			Session struct {
				ModelUsage usageByModel `json:"model_usage"`
			}
		}
	}

	// result
	Result         string
	IsError        bool `json:"is_error"`
	Errors         []string
	Turns          int          `json:"num_turns"`
	TerminalReason string       `json:"terminal_reason"`
	APIErrorStatus int          `json:"api_error_status"`
	StartupFailure string       `json:"startup_failure_reason"`
	TurnUsage      usageByModel `json:"model_usage_since_last_result"`
	TotalUsage     usageByModel `json:"modelUsage"` // of the whole conversation, earlier runs included
}

type modelMessage struct {
	Content content
	Usage   tokens
}

// content is a list of blocks, or a string that stands for one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	var s string
	if data[0] == '"' && json.Unmarshal(data, &s) == nil {
		*c = content{{Type: "text", Text: s}}
		return nil
	}
	_ = json.Unmarshal(data, (*[]block)(c)) // A block of an unknown shape must not make the rest of the line unreadable.
	return nil
}

type block struct {
	Type, Text, Thinking string

	// tool_use
	ID, Name string
	Input    json.RawMessage

	// tool_result
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   content
}

// request is something that Claude Code waits for an answer to.
type request struct {
	Subtype    string
	CallbackID string          `json:"callback_id"`
	ToolName   string          `json:"tool_name"`
	ToolUseID  string          `json:"tool_use_id"`
	Input      json.RawMessage // a tool's input, or a hook's

	Suggestions []struct {
		Type, Behavior string
		Rules          []rule
	} `json:"permission_suggestions"`
	SuppressAlways bool `json:"suppress_always_allow_rule"`
	// These say why permission is asked for.
	ReasonType     string    `json:"decision_reason_type"`
	MatchedAskRule *struct{} `json:"matched_ask_rule"`

	mode string // the permission mode when the request came
}

// decode decodes as much of a value as it can. Fields change between versions, and those that do not fit stay zero.
func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
