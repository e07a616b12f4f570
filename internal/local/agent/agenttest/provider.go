package agenttest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/local/agent"
)

// ProviderFault is a way in which a model's provider fails. As an HTTP handler it fails every request that way, in the
// format of the API that the path belongs to: Anthropic's, Gemini's, or OpenAI's responses or chat completions.
type ProviderFault string

// The faults that every agent with a model is checked against.
const (
	ServerError ProviderFault = "ServerError"
	RateLimit   ProviderFault = "RateLimit"
	// UsageLimit is a quota that stays used up for [UsageLimitLasts].
	UsageLimit ProviderFault = "UsageLimit"
	// DroppedStream and EndedStream stop partway through a reply: the first breaks the connection, and the second
	// closes it cleanly.
	DroppedStream ProviderFault = "DroppedStream"
	EndedStream   ProviderFault = "EndedStream"
	FullContext   ProviderFault = "FullContext"
	RefusedKey    ProviderFault = "RefusedKey"
	RevokedLogin  ProviderFault = "RevokedLogin"
)

// UsageLimitLasts is the time until a [UsageLimit] is reset.
const UsageLimitLasts = 3 * time.Hour

type object = map[string]any

// apiError is one error in the format of each API.
type apiError struct {
	status                    int
	anthropic, openAI, gemini [2]string // the error's type and its message
}

var apiErrors = map[ProviderFault]apiError{
	ServerError: {
		http.StatusInternalServerError,
		[2]string{"api_error", "Internal server error"},
		[2]string{"server_error", "The server had an error while processing your request."},
		[2]string{"INTERNAL", "An internal error has occurred."},
	},
	RateLimit: {
		http.StatusTooManyRequests,
		[2]string{"rate_limit_error", "This request would exceed the rate limit for your organization."},
		[2]string{"rate_limit_exceeded", "Rate limit reached for requests."},
		[2]string{"RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."},
	},
	UsageLimit: {
		http.StatusTooManyRequests,
		[2]string{"rate_limit_error", "You have reached your usage limit. Please try again in 3h."},
		[2]string{"usage_limit_reached", "You have reached your daily usage limit. Please try again in 3h."},
		[2]string{"RESOURCE_EXHAUSTED", "You exceeded your current quota. Please retry in 10800s."},
	},
	FullContext: {
		http.StatusBadRequest,
		[2]string{"invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"},
		[2]string{"context_length_exceeded", "Your input exceeds the context window of this model."},
		[2]string{"INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."},
	},
	RefusedKey: {
		http.StatusUnauthorized,
		[2]string{"authentication_error", "invalid x-api-key"},
		[2]string{"invalid_api_key", "Incorrect API key provided."},
		[2]string{"UNAUTHENTICATED", "Request had invalid authentication credentials."},
	},
	RevokedLogin: {
		http.StatusForbidden,
		[2]string{"permission_error", "OAuth token has been revoked. Please obtain a new token."},
		[2]string{"token_revoked", "Your authentication token has been revoked."},
		[2]string{"PERMISSION_DENIED", "Your API key was reported as leaked. Please use another API key."},
	},
}

func (f ProviderFault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refused, isRefusal := apiErrors[f]
	if !isRefusal {
		beginReply(w, r.URL.Path)
		if f == DroppedStream {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
		return
	}
	openAI := object{"type": refused.openAI[0], "code": refused.openAI[0], "message": refused.openAI[1]}
	if f == UsageLimit {
		resetAt := time.Now().Add(UsageLimitLasts).Unix() + 1
		openAI["resets_at"] = resetAt
		w.Header().Set("Retry-After", strconv.Itoa(int(UsageLimitLasts.Seconds())))
		w.Header().Set("X-Codex-Primary-Used-Percent", "100")
		w.Header().Set("X-Codex-Primary-Window-Minutes", "300")
		w.Header().Set("X-Codex-Primary-Reset-At", strconv.FormatInt(resetAt, 10))
	}
	if f == ServerError || f == RateLimit { // Cline's retries cannot be switched off, but this shortens its waits.
		w.Header().Set("Retry-After-Ms", "1")
	}
	body := object{"error": openAI}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		body = object{"type": "error", "error": object{"type": refused.anthropic[0], "message": refused.anthropic[1]}}
	case strings.Contains(path, "/models/"):
		body = object{"error": object{"code": refused.status, "status": refused.gemini[0], "message": refused.gemini[1]}}
	case strings.HasSuffix(path, "/responses") && f == FullContext:
		events(w, object{"type": "response.failed", "response": object{"id": "response", "status": "failed", "error": openAI}})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refused.status)
	_, _ = w.Write(agent.Encode(body))
}

func beginReply(w http.ResponseWriter, path string) {
	const words = "I will begin with"
	switch {
	case strings.HasSuffix(path, "/messages"):
		events(w,
			object{"type": "message_start", "message": object{
				"id": "msg_cut", "type": "message", "role": "assistant", "model": "scripted", "content": []object{},
				"usage": object{"input_tokens": 100, "output_tokens": 1},
			}},
			object{"type": "content_block_start", "index": 0, "content_block": object{"type": "text", "text": ""}},
			object{"type": "content_block_delta", "index": 0, "delta": object{"type": "text_delta", "text": words}})
	case strings.Contains(path, "/models/"):
		events(w, object{"candidates": []object{{"content": object{"role": "model", "parts": []object{{"text": words}}}}}})
	case strings.HasSuffix(path, "/responses"):
		events(w,
			object{"type": "response.created", "response": object{"id": "response"}},
			object{"type": "response.output_item.added", "item": object{"type": "message", "id": "msg_cut", "role": "assistant", "content": []object{}}},
			object{"type": "response.output_text.delta", "delta": words})
	default:
		events(w, object{"choices": []object{{"delta": object{"role": "assistant", "content": words}}}})
	}
}

// events sends server-sent events, each named by its type if it has one.
func events(w http.ResponseWriter, all ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range all {
		if kind, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", kind)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", agent.Encode(event))
	}
}
