package mcprelay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// The server keeps no MCP session, so each call is one POST. The SDK's client is not used because it would tie a
// connection to one token, close it at the first outage, and discard the reason for a rejection.

const (
	protocolVersion = "2025-11-25"
	// codeKey is the key of the error code in a tool error's _meta.
	codeKey = "errand/code"
	// callTimeout is longer than the server's longest wait. It exists so that a dead connection is noticed.
	callTimeout = 80 * time.Second
	maxReply    = 16 << 20
)

// do calls attempt with the current token, and retries while the server is unreachable or rate limiting.
func (r *relay) do(ctx context.Context, attempt func(token string) error) error {
	with := func(token string) error {
		return client.Retry{Patience: r.Patience, OnRetry: r.OnRetry}.Do(ctx, func() error { return attempt(token) })
	}
	if r.Execution == nil {
		return with(r.Token)
	}
	return r.Execution.Do(ctx, with)
}

// callTool calls a tool. It returns a tool error as a [*client.Error], and decodes any other result into structured,
// unless that is nil.
func (r *relay) callTool(ctx context.Context, token, name string, args arguments, structured any) (*sdk.CallToolResult, error) {
	var reply struct {
		Meta              map[string]any `json:"_meta"`
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}
	if err := r.request(ctx, token, "tools/call", map[string]any{"name": name, "arguments": args}, &reply); err != nil {
		return nil, err
	}
	if reply.IsError && len(reply.Content) > 0 {
		code, _ := reply.Meta[codeKey].(string)
		return nil, &client.Error{Code: client.Code(code), Message: reply.Content[0].Text}
	}
	if len(reply.Content) == 0 || len(reply.StructuredContent) == 0 || structured != nil && json.Unmarshal(reply.StructuredContent, structured) != nil {
		return nil, r.unexpectedReply("a result of another form")
	}
	return resultOf(reply.Content[0].Text, reply.StructuredContent), nil
}

func resultOf(readable string, structured json.RawMessage) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: readable}}, StructuredContent: structured}
}

func (r *relay) request(ctx context.Context, token, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	message, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL+"/mcp", bytes.NewReader(message))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	req.Header.Set("Mcp-Protocol-Version", protocolVersion)
	var reply struct {
		Result json.RawMessage
		Error  *struct{ Message string }
	}
	switch err := r.send(req, &reply); {
	case err != nil:
		return err
	case reply.Error != nil:
		return &client.Error{Code: client.InvalidInput, Message: reply.Error.Message}
	case json.Unmarshal(reply.Result, result) != nil:
		return r.unexpectedReply("no MCP result")
	}
	return nil
}

// codeByStatus has the error codes for the HTTP statuses whose response body is the server's error message.
var codeByStatus = map[int]client.Code{
	http.StatusBadRequest: client.InvalidInput, http.StatusUnauthorized: client.Unauthenticated, http.StatusForbidden: client.Forbidden,
	http.StatusConflict: client.Conflict, http.StatusRequestEntityTooLarge: client.LimitExceeded,
}

// send makes a request whose answer is JSON.
func (r *relay) send(req *http.Request, into any) error {
	res, err := r.http.Do(req)
	if err != nil {
		return client.Unreachable(r.URL, err)
	}
	defer func() { _ = res.Body.Close() }()
	if err := client.TryLater(r.URL, res); err != nil {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(res.Body, maxReply))
	switch status := res.StatusCode; {
	case err != nil:
		return client.Unreachable(r.URL, err)
	case codeByStatus[status] != "":
		return &client.Error{Code: codeByStatus[status], Message: text.SanitizeLine(strings.TrimSpace(string(body)))}
	case status != http.StatusOK || json.Unmarshal(body, into) != nil:
		return r.unexpectedReply("HTTP " + res.Status + " and no MCP result")
	}
	return nil
}

// unexpectedReply returns the error for a reply that is not from Errand. A relay that retries forever knows that its
// URL is right, so it treats the reply as a proxy's answer during an outage.
func (r *relay) unexpectedReply(what string) error {
	err := &client.Error{Message: fmt.Sprintf("%s answered with %s; check the URL", r.URL, what)}
	if r.Patience == client.Forever {
		err.Code = client.Unavailable
	}
	return err
}
