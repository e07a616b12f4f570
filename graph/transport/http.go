package transport

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/fault"
)

// The media types of responses.
const (
	typeJSON     = "application/json"
	typeResponse = "application/graphql-response+json"
	typeStream   = "text/event-stream"
)

// statusError is a refusal that has an HTTP status of its own.
type statusError struct {
	status int
	err    error
}

func (e statusError) Error() string { return e.err.Error() }
func (e statusError) Unwrap() error { return e.err }

var errTooLarge = fault.Limit("body", "is past the limit of 8 MiB; send less at once, or send it as a file")

// serveRequest follows the GraphQL over HTTP specification.
func (h *Handler) serveRequest(w http.ResponseWriter, r *http.Request) {
	ctx := h.config.Gate.Identify(r.Context(), r.Header.Get("Authorization"))
	files := &uploads{service: h.config.Uploads}
	defer files.release(ctx)
	params, err := readRequest(ctx, w, r, files)
	if err != nil {
		h.refuse(ctx, w, r, err)
		return
	}

	op, refusals := h.prepare(ctx, params)
	wantsJSON := accepts(r, typeJSON) || accepts(r, typeResponse)
	switch {
	case len(refusals) == 0 && op.is(ast.Mutation) && r.Method == http.MethodGet:
		h.refuse(ctx, w, r, statusError{http.StatusMethodNotAllowed, fault.Invalid("query", "is a mutation; send it with POST")})
	case accepts(r, typeStream) && (!wantsJSON || len(refusals) == 0 && op.is(ast.Subscription)):
		h.serveStream(ctx, w, op, refusals)
	case len(refusals) > 0 && accepts(r, typeResponse):
		respond(w, r, http.StatusBadRequest, &result{Errors: refusals})
	case len(refusals) > 0:
		respond(w, r, http.StatusOK, &result{Errors: refusals}) // the older media type says nothing by its status
	case op.is(ast.Subscription):
		h.refuse(ctx, w, r, fault.Invalid("query", `is a subscription; send it over a WebSocket, or with "Accept: text/event-stream"`))
	default:
		op.start(ctx)
		if done := op.next(); done != nil {
			files.release(ctx) // before the reply, so that a refused call has left nothing by then
			respond(w, r, http.StatusOK, done)
		}
	}
}

func readRequest(ctx context.Context, w http.ResponseWriter, r *http.Request, files *uploads) (*graphql.RawParams, error) {
	if r.Method == http.MethodGet {
		return readURL(r)
	}
	if r.Method != http.MethodPost {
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

func accepts(r *http.Request, mediaType string) bool {
	return strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), mediaType)
}

// refuse answers a request that never got as far as GraphQL.
func (h *Handler) refuse(ctx context.Context, w http.ResponseWriter, r *http.Request, err error) {
	status := fault.From(err).Code.HTTPStatus()
	if own, ok := errors.AsType[statusError](err); ok {
		status = own.status
		w.Header().Set("Allow", "GET, POST")
	}
	respond(w, r, status, &result{Errors: h.refusal(ctx, err)})
}

func respond(w http.ResponseWriter, r *http.Request, status int, body *result) {
	mediaType := typeJSON
	if accepts(r, typeResponse) {
		mediaType = typeResponse
	}
	encoded, err := encode(body)
	if err != nil {
		status, encoded = http.StatusInternalServerError, []byte(`{"errors":[{"message":"internal error","extensions":{"code":"INTERNAL"}}]}`)
	}
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = write(w, append(encoded, '\n'))
}

// write gives the reader writeTimeout for each piece, so a slow line is served and a stalled one is not.
func write(w http.ResponseWriter, data []byte) error {
	const piece = 256 << 10
	connection := http.NewResponseController(w)
	for ; len(data) > 0; data = data[min(piece, len(data)):] {
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, err := w.Write(data[:min(piece, len(data))]); err != nil {
			return err
		}
	}
	return nil
}
