package transport

import (
	"context"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/request"
)

// uploadStalls is how much more patience a request with files gets, since they may come from a pipe.
const uploadStalls = 4

// serveRequest follows the GraphQL over HTTP specification.
func (h *Handler) serveRequest(w http.ResponseWriter, r *http.Request) {
	ctx := h.config.Gate.Identify(r.Context(), h.authorization(r))
	patience := h.StallTimeout
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		patience *= uploadStalls
	}
	body := request.NewBody(w, r, patience)
	defer body.Linger()
	ctx, release := h.config.Memory.ForCall(ctx, holder(ctx))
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
	wantsJSON := quality(r, typeJSON) > 0 || quality(r, typeResponse) > 0
	switch {
	case len(refusals) == 0 && op.is(ast.Mutation) && r.Method == http.MethodGet:
		w.Header().Set("Allow", "POST")
		h.refuse(ctx, w, r, fault.WithStatus(http.StatusMethodNotAllowed, fault.Invalid("query", "is a mutation; send it with POST")))
	case quality(r, typeStream) > 0 && (!wantsJSON || len(refusals) == 0 && op.is(ast.Subscription)):
		h.serveStream(ctx, w, op, refusals)
	case len(refusals) > 0 && responseType(r) == typeResponse:
		h.respond(w, r, http.StatusBadRequest, &result{Errors: refusals})
	case len(refusals) > 0:
		h.respond(w, r, http.StatusOK, &result{Errors: refusals}) // the older media type says nothing by its status
	case op.is(ast.Subscription):
		h.refuse(ctx, w, r, fault.Invalid("query", `is a subscription; send it over a WebSocket, or with "Accept: text/event-stream"`))
	default:
		if done := op.answer(ctx); done != nil {
			files.release(ctx) // before the reply, so that a refused call has left nothing by then
			h.respond(w, r, http.StatusOK, done)
		}
	}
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
		return decodeRequest(data)
	case "multipart/form-data":
		return files.read(ctx, body, options["boundary"])
	}
	return nil, fault.WithStatus(http.StatusUnsupportedMediaType, fault.Invalid("Content-Type", "must be application/json, or multipart/form-data for files"))
}

func readURL(r *http.Request) (*graphql.RawParams, error) {
	values := r.URL.Query()
	params := &graphql.RawParams{Query: values.Get("query"), OperationName: values.Get("operationName")}
	for name, into := range map[string]*map[string]any{"variables": &params.Variables, "extensions": &params.Extensions} {
		if given := values.Get(name); given != "" && decode([]byte(given), into) != nil {
			return nil, fault.Invalid(name, "must be a JSON object, URL-encoded")
		}
	}
	return params, requireQuery(params)
}
