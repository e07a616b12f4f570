package transport

import (
	"context"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/fault"
)

var errTooLarge = fault.Limit("body", "is past the limit of 8 MiB; send less at once, or send it as a file")

// serveRequest follows the GraphQL over HTTP specification.
func (h *Handler) serveRequest(w http.ResponseWriter, r *http.Request) {
	ctx := h.config.Gate.Identify(r.Context(), h.authorization(r))
	files := &uploads{service: h.config.Uploads}
	defer files.release(ctx)
	params, err := readRequest(ctx, w, r, files)
	if err != nil {
		h.refuse(ctx, w, r, err)
		return
	}

	op, refusals := h.prepare(ctx, params)
	wantsJSON := quality(r, typeJSON) > 0 || quality(r, typeResponse) > 0
	switch {
	case len(refusals) == 0 && op.is(ast.Mutation) && r.Method == http.MethodGet:
		w.Header().Set("Allow", "POST")
		h.refuse(ctx, w, r, statusError{http.StatusMethodNotAllowed, fault.Invalid("query", "is a mutation; send it with POST")})
	case quality(r, typeStream) > 0 && (!wantsJSON || len(refusals) == 0 && op.is(ast.Subscription)):
		h.serveStream(ctx, w, op, refusals)
	case len(refusals) > 0 && responseType(r) == typeResponse:
		h.respond(w, r, http.StatusBadRequest, &result{Errors: refusals})
	case len(refusals) > 0:
		h.respond(w, r, http.StatusOK, &result{Errors: refusals}) // the older media type says nothing by its status
	case op.is(ast.Subscription):
		h.refuse(ctx, w, r, fault.Invalid("query", `is a subscription; send it over a WebSocket, or with "Accept: text/event-stream"`))
	default:
		op.start(ctx)
		if done := op.next(); done != nil {
			files.release(ctx) // before the reply, so that a refused call has left nothing by then
			h.respond(w, r, http.StatusOK, done)
		}
	}
}

func readRequest(ctx context.Context, w http.ResponseWriter, r *http.Request, files *uploads) (*graphql.RawParams, error) {
	if r.Method == http.MethodGet {
		return readURL(r)
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		return nil, statusError{http.StatusMethodNotAllowed, fault.Invalid("method", "must be GET or POST")}
	}
	body := patientBody{r.Body, http.NewResponseController(w)}
	switch mediaType, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType {
	case typeJSON:
		data, err := readAll(body)
		if err != nil {
			return nil, err
		}
		return decodeRequest(data)
	case "multipart/form-data":
		return files.read(ctx, body, options["boundary"])
	}
	return nil, statusError{http.StatusUnsupportedMediaType, fault.Invalid("Content-Type", "must be application/json, or multipart/form-data for files")}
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

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxRequest+1))
	if len(data) > maxRequest {
		return nil, errTooLarge
	}
	return data, err
}

// patientBody waits for a sender for as long as it keeps sending.
type patientBody struct {
	body       io.Reader
	connection *http.ResponseController
}

func (b patientBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(readTimeout))
	n, err := b.body.Read(p)
	if err == io.EOF { //nolint:errorlint // a reader's end is never wrapped
		_ = b.connection.SetReadDeadline(time.Time{}) // or it would end a subscription
	} else if err != nil {
		err = fault.New(fault.CodeUnavailable, "", "the request was cut off, or stalled for %v; send it again", readTimeout)
	}
	return n, err
}
