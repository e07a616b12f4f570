// Package mcprelay offers a server's MCP tools on standard input and output.
//
// It adds the features that need a process next to the agent: it retries calls through an outage, follows an execution
// to its retries, waits for an answer for as long as that takes, and reads files from the project.
package mcprelay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/client"
)

// Config says where calls go.
type Config struct {
	// URL is the server's base URL.
	URL, Token string
	// Patience is how long a call is retried while the server is unreachable or rate limiting. OnRetry, if set, is called
	// with each call's first failure.
	Patience time.Duration
	OnRetry  func(error)
	// Only, unless it is empty, names the tools to offer.
	Only []string
	// Execution is set when the token is an execution's secret.
	Execution *Execution
}

// Execution describes the execution that the MCP client is working on.
type Execution struct {
	// Dir is the folder that files may be delivered from.
	Dir string
	// Masker hides secrets in the calls' arguments.
	Masker *secret.Masker
	// Do calls report with the latest attempt's secret. If that attempt has failed, it calls it again with the retry's
	// secret.
	Do func(ctx context.Context, report func(token string) error) error
}

type relay struct {
	Config
	http *http.Client
}

// arguments are the arguments of a tool call. They stay encoded, so that numbers are passed on without losing
// precision.
type arguments map[string]json.RawMessage

func (a arguments) set(name string, value any) { a[name], _ = json.Marshal(value) }

// text returns an argument if it is a string.
func (a arguments) text(name string) (s string) {
	_ = json.Unmarshal(a[name], &s)
	return s
}

// Serve answers one MCP client until the input ends or ctx is canceled.
func Serve(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	// A followed redirect would turn a POST into a GET.
	r := &relay{config, &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	defer r.http.CloseIdleConnections()
	about, tools, err := r.discover(ctx)
	if err != nil {
		return err
	}
	options := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	if len(r.Only) == 0 {
		options.Instructions = about.Instructions // They mention every tool, so they would be wrong for a subset.
	}
	server := sdk.NewServer(about.ServerInfo, options)
	for _, tool := range tools {
		server.AddTool(tool, r.handler(ctx, tool))
	}
	return server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: nopWriteCloser{out}})
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

// discover asks the server what it offers this token.
func (r *relay) discover(ctx context.Context) (about sdk.InitializeResult, tools []*sdk.Tool, err error) {
	var list sdk.ListToolsResult
	hello := map[string]any{
		"protocolVersion": protocolVersion, "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "errand mcp", "version": "1"},
	}
	err = r.do(ctx, func(token string) error {
		if err := r.request(ctx, token, "initialize", hello, &about); err != nil {
			return err
		}
		return r.request(ctx, token, "tools/list", struct{}{}, &list)
	})
	if err == nil && about.ServerInfo == nil {
		err = r.unexpectedReply("no name")
	}
	if err != nil {
		return about, nil, err
	}
	var names []string
	for _, tool := range list.Tools {
		if names = append(names, tool.Name); len(r.Only) == 0 || slices.Contains(r.Only, tool.Name) {
			tools = append(tools, tool)
		}
	}
	for _, name := range r.Only {
		if !slices.Contains(names, name) {
			return about, nil, fmt.Errorf("this token has no tool %q; it has %s", name, strings.Join(names, ", "))
		}
	}
	return about, tools, nil
}

// handler returns the handler for a tool, and edits the tool's schema to match what the handler accepts. Calls are
// canceled when life ends.
func (r *relay) handler(life context.Context, tool *sdk.Tool) sdk.ToolHandler {
	input := inputOf(tool)
	keyed := input.has("idempotencyKey")
	run := r.forward
	if r.Execution != nil {
		input.drop("executionId", "idempotencyKey")
		switch tool.Name {
		case "ask_human":
			run = r.askAndWait(tool)
		case "deliver_file":
			run = r.deliverByPath(tool)
		}
	}
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		var args arguments
		if raw := request.Params.Arguments; len(raw) > 0 && json.Unmarshal(raw, &args) != nil {
			return failure(errors.New("the arguments must be a JSON object")), nil
		}
		if args == nil {
			args = arguments{}
		}
		if r.Execution != nil {
			delete(args, "executionId") // The secret identifies the execution, and the agent's id is outdated after a retry.
			r.mask(args)
		}
		if keyed && args.text("idempotencyKey") == "" {
			args.set("idempotencyKey", client.NewKey()) // This makes every call safe to retry.
		}
		result, err := run(ctx, request, args)
		if err != nil {
			return failure(err), nil
		}
		return result, nil
	}
}

// mask hides the secrets in a call's arguments. It leaves a file's path and content unchanged. It also skips a
// question's actions: askAndWait masks those, since it must return the chosen one unmasked.
func (r *relay) mask(args arguments) {
	masker := r.Execution.Masker.Snapshot()
	for name, value := range args {
		if name != "path" && name != "content" && name != "actions" {
			args[name] = masker.MaskJSON(value)
		}
	}
}

// callHandler carries out a call.
type callHandler func(ctx context.Context, request *sdk.CallToolRequest, args arguments) (*sdk.CallToolResult, error)

func (r *relay) forward(ctx context.Context, request *sdk.CallToolRequest, args arguments) (result *sdk.CallToolResult, err error) {
	err = r.do(ctx, func(token string) (err error) {
		result, err = r.callTool(ctx, token, request.Params.Name, args, nil)
		return err
	})
	return result, err
}

func failure(err error) *sdk.CallToolResult {
	result := &sdk.CallToolResult{}
	result.SetError(err)
	if coded, ok := errors.AsType[*client.Error](err); ok && coded.Code != client.Foreign {
		result.Meta = sdk.Meta{codeKey: coded.Code}
	}
	return result
}
