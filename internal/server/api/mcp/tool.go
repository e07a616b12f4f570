package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/request"
)

// codeKey is the key in a tool error's _meta that holds its error code.
const codeKey = "errand/code"

// tool registers one tool with a server.
type tool func(*sdk.Server)

// effect is what a tool does to the workspace. No tool deletes anything.
type effect int

const (
	reads effect = iota
	changesOnce
	changesEachTime
	// reachesOutside is changesEachTime for a tool that also changes a repository or a forge.
	reachesOutside
)

// newTool turns a method into a tool. The schemas are derived from its argument and result types.
func newTool[In, Out any](name, title string, does effect, description string, run func(*call, context.Context, In) (*Out, error)) tool {
	return func(server *sdk.Server) {
		sdk.AddTool(server, &sdk.Tool{
			Name: name, Title: title, Description: description, InputSchema: schemaOf[In](), OutputSchema: openSchemaOf[Out](),
			Annotations: &sdk.ToolAnnotations{
				ReadOnlyHint: does == reads, IdempotentHint: does == reads || does == changesOnce,
				DestructiveHint: new(false), OpenWorldHint: new(does == reachesOutside),
			},
		}, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (result *sdk.CallToolResult, out *Out, err error) {
			c := callOf(ctx)
			request.Note(ctx, "operation", name)
			defer func() {
				// The SDK calls a tool in its own goroutine, where a panic would crash the server.
				if p := recover(); p != nil {
					err = fmt.Errorf("panic in %s: %v\n%s", name, p, debug.Stack())
				}
				if err != nil {
					err = present(ctx, c.Log, err)
				}
			}()
			if out, err = run(c, ctx, in); err != nil {
				return nil, nil, err
			}
			result, err = textResult(out)
			return result, out, err
		})
	}
}

// textResult encodes a result as the text that a model reads. The SDK's own encoding writes \u0026 for each &, which
// breaks a URL that is copied from it.
func textResult(out any) (*sdk.CallToolResult, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(out)
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.TrimSpace(encoded.String())}}}, err
}

// present converts an error to what a caller may see. An error without a code is logged, and the caller sees only an id
// for it.
func present(ctx context.Context, log *slog.Logger, err error) *fault.Error {
	coded := fault.From(err)
	request.Note(ctx, "code", string(coded.Code))
	if coded.Code != fault.CodeInternal {
		return coded
	}
	log.ErrorContext(ctx, "request failed", "error", err)
	return &fault.Error{Code: coded.Code, Message: fmt.Sprintf("%s (request %s)", coded.Message, request.ID(ctx))}
}

// labelErrors adds the error code to each tool error. An error that came from no tool means that the SDK rejected the
// arguments.
func labelErrors(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, given sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, given)
		if failed, ok := result.(*sdk.CallToolResult); ok && failed != nil && failed.IsError {
			code := fault.CodeInvalidInput
			if coded, ok := errors.AsType[*fault.Error](failed.GetError()); ok {
				code = coded.Code
			} else {
				failed.Content = []sdk.Content{&sdk.TextContent{Text: cut(failed.GetError().Error(), shortText)}} // it may quote the arguments
			}
			request.Note(ctx, "code", string(code))
			if failed.Meta == nil {
				failed.Meta = sdk.Meta{}
			}
			failed.Meta[codeKey] = code
		}
		return result, err
	}
}

// keepPrivate keeps shared caches from giving one caller's list of tools to another.
func keepPrivate(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" }

// renameField changes the field that an error names to the tool's own name for it.
func renameField(err error, field, name string) error {
	if coded, ok := errors.AsType[*fault.Error](err); ok && coded.Field == field {
		return &fault.Error{Code: coded.Code, Field: name, Message: coded.Message}
	}
	return err
}
