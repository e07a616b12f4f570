// Package mcp serves the Model Context Protocol at /mcp, over streamable HTTP.
//
// It keeps no session, so any server can answer any request. Its tools only translate: the rules and the permission
// checks are in package task. The kind of caller decides only which tools are listed.
package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/api/files"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/memlimit"
	"github.com/errand/errand/internal/server/infra/request"
	"github.com/errand/errand/internal/server/task"
)

const (
	// maxRequest bounds a request's body. A larger file goes to an upload URL.
	maxRequest = 4 << 20
	// maxCalls bounds the calls in one request, which older versions of the protocol let a client batch.
	maxCalls = 20
	// transferTime is how long a client may stall in sending a request, and how long it has to read the response.
	transferTime = time.Minute
)

// Config holds the services that the tools call.
type Config struct {
	Accounts *account.Service
	Tasks    *task.Service
	Events   *eventlog.Log
	Gate     *auth.Gate
	Memory   *memlimit.Pool
	// PublicURL is the base of the URLs that tools return. If it is empty, each request's own origin is used.
	PublicURL string
	Log       *slog.Logger
}

// Handler answers MCP requests.
type Handler struct {
	config   Config
	protocol http.Handler

	closing  context.Context
	endWaits context.CancelFunc
}

// NewHandler returns the handler of /mcp.
func NewHandler(config Config) *Handler {
	h := &Handler{config: config}
	h.closing, h.endWaits = context.WithCancel(context.Background())
	h.protocol = sdk.NewStreamableHTTPHandler(serverFor, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequest,
		// This protection is for servers that trust whoever reaches them, and it would reject a proxy on the same
		// machine. Here every request needs a token, which a browser never sends by itself.
		DisableLocalhostProtection: true,
	})
	return h
}

// EndWaits makes current and future waiting calls return what they have, so that the server can shut down.
func (h *Handler) EndWaits() { h.endWaits() }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := request.NewBody(w, r, transferTime)
	defer body.Linger()
	ctx := h.config.Gate.Identify(r.Context(), r.Header.Get("Authorization"))
	caller, err := auth.From(ctx)
	ctx, release := h.config.Memory.ForCall(ctx, caller.ActorID)
	defer release()
	if err == nil {
		err = readBody(ctx, r, body)
	}
	if err != nil {
		body.Refuse()
		present(ctx, h.config.Log, err).Write(w)
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(maxWait + transferTime))
	watched, stop := h.config.Gate.Watch(ctx)
	defer stop()
	c := &call{Config: h.config, caller: caller, origin: files.Origin(r, h.config.PublicURL), request: watched, closing: h.closing}
	h.protocol.ServeHTTP(w, r.WithContext(context.WithValue(ctx, callKey{}, c)))
}

// readBody reads the body under the memory budget, and limits the calls in a batch, before the SDK sees it. The SDK
// would report an exceeded budget as a malformed request, and would start every call of a batch at once.
func readBody(ctx context.Context, r *http.Request, body io.Reader) error {
	whole, err := io.ReadAll(memlimit.JSON(ctx, io.LimitReader(body, maxRequest+1)))
	if err != nil {
		return err
	}
	var batch []json.RawMessage
	if json.NewDecoder(bytes.NewReader(whole)).Decode(&batch) == nil && len(batch) > maxCalls {
		return fault.Limit("", "a request may hold at most %d calls, and none of these has run; send fewer at once", maxCalls)
	}
	r.Body = io.NopCloser(bytes.NewReader(whole))
	return nil
}

// call holds the state of one request. The tools are its methods.
type call struct {
	Config
	caller auth.Caller
	origin string
	// request ends when the client disconnects or its token is revoked. closing ends when the server shuts down.
	request, closing context.Context
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }
