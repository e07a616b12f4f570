package transport

import (
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/request"
)

// uploadStallFactor multiplies the stall timeout for a request with files, which may be streamed from a slow pipe.
const uploadStallFactor = 4

// serveRequest follows the GraphQL over HTTP specification.
func (h *Handler) serveRequest(w http.ResponseWriter, r *http.Request) {
	ctx := h.config.Gate.Identify(r.Context(), h.authorization(r))
	stallTimeout := h.StallTimeout
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		stallTimeout *= uploadStallFactor
	}
	body := request.NewBody(w, r, stallTimeout)
	defer body.Linger()
	ctx, release := h.config.Memory.ForCall(ctx, budgetOwner(ctx))
	defer release()
	files := &uploads{service: h.config.Uploads}
	defer files.release(ctx)
	params, err := readRequest(ctx, w, r, body, files)
	if err != nil {
		body.Refuse()
		h.refuse(ctx, w, r, err)
		return
	}

	op, refusals := h.prepare(ctx, params)
	subscribes := len(refusals) == 0 && op.is(ast.Subscription)
	switch {
	case r.Method == http.MethodGet && op.isMutation(params, refusals):
		w.Header().Set("Allow", "POST")
		h.refuse(ctx, w, r, fault.WithStatus(http.StatusMethodNotAllowed, fault.Invalid("query", "is a mutation; send it with POST")))
	case wantsStream(r, subscribes):
		h.serveStream(ctx, w, op, refusals)
	case len(refusals) > 0:
		h.respondTo(w, r, &result{Errors: refusals})
	case subscribes:
		h.refuse(ctx, w, r, fault.Invalid("query", `is a subscription; send it over a WebSocket, or with "Accept: text/event-stream"`))
	default:
		if done := op.runOnce(ctx); done != nil {
			files.release(ctx) // before the reply, so that a rejected call has left nothing behind when the client hears of it
			h.respondTo(w, r, done)
		}
	}
}

// respondTo answers a well-formed request. With the media type application/json, the status is 200 even for errors.
func (h *Handler) respondTo(w http.ResponseWriter, r *http.Request, done *result) {
	status := http.StatusOK
	if done.Data == nil && responseType(r) == typeResponse {
		status = http.StatusBadRequest
		if len(done.Errors) > 0 { // the server's own failures must not get a 4xx status
			if own := fault.From(done.Errors[0]).HTTPStatus(); own >= http.StatusInternalServerError {
				status = own
			}
		}
	}
	h.respond(w, r, status, done)
}

func readRequest(ctx context.Context, w http.ResponseWriter, r *http.Request, body io.Reader, files *uploads) (*graphql.RawParams, error) {
	if err := auth.Throttled(ctx); err != nil {
		return nil, err
	}
	if r.Method == http.MethodGet {
		return readURL(r)
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		return nil, fault.WithStatus(http.StatusMethodNotAllowed, fault.Invalid("method", "must be GET or POST"))
	}
	switch mediaType, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case typeJSON:
		if r.ContentLength > maxRequest {
			return nil, errTooLarge
		}
		data, err := readAll(ctx, body)
		if err != nil {
			return nil, err
		}
		if charset := options["charset"]; charset != "" && !strings.EqualFold(charset, "utf-8") && !utf8.Valid(data) {
			return nil, fault.WithStatus(http.StatusUnsupportedMediaType, fault.Invalid("Content-Type", "has the charset %.40q; send UTF-8", charset))
		}
		return decodeRequest(data)
	case "multipart/form-data":
		return files.read(ctx, body, options["boundary"])
	}
	return nil, fault.WithStatus(http.StatusUnsupportedMediaType, fault.Invalid("Content-Type", "must be application/json, or multipart/form-data for files"))
}

func readURL(r *http.Request) (*graphql.RawParams, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil { // ignoring a malformed parameter could silently drop a filter
		return nil, fault.Invalid("URL", `has a ";" or a "%%" that is not encoded; URL-encode each parameter`)
	}
	params := &graphql.RawParams{Query: values.Get("query"), OperationName: values.Get("operationName")}
	for name, into := range map[string]*map[string]any{"variables": &params.Variables, "extensions": &params.Extensions} {
		if given := values.Get(name); given != "" && decode([]byte(given), into) != nil {
			return nil, fault.Invalid(name, "must be a JSON object, URL-encoded")
		}
	}
	if !values.Has("query") && persistedHash(params.Extensions) == "" {
		return nil, errNoQuery
	}
	return params, nil
}
