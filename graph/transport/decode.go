package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/99designs/gqlgen/graphql"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/memlimit"
)

const (
	maxRequest  = 8 << 20
	requestForm = `a request is {"query": "…", "variables": {…}}`
)

var (
	errTooLarge = fault.Limit("body", "is past the limit of 8 MiB; send less at once, or send it as a file")
	errNoQuery  = fault.Invalid("query", "is missing; /playground has examples")
)

// readAll reads a request's JSON, and charges it to the memory budget.
func readAll(ctx context.Context, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(memlimit.JSON(ctx, io.LimitReader(r, maxRequest+1)))
	if len(data) > maxRequest {
		return nil, errTooLarge
	}
	return data, err
}

// decode reads one JSON value, and keeps its numbers as json.Number.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the first value")
	}
	return nil
}

// decodeRequest reads the JSON form of a request, and ignores unknown keys. Decoding into gqlgen's struct would also
// accept "Query" or "headers".
func decodeRequest(data []byte) (*graphql.RawParams, error) {
	var given map[string]any
	if decode(data, &given) != nil {
		return nil, fault.Invalid("body", "is not one JSON object; "+requestForm)
	}
	if given["query"] == nil && persistedHash(given["extensions"]) == "" {
		return nil, errNoQuery
	}
	params := &graphql.RawParams{}
	return params, fault.First(
		readParam(given, "query", "a string", &params.Query),
		readParam(given, "operationName", "a string", &params.OperationName),
		readParam(given, "variables", "an object", &params.Variables),
		readParam(given, "extensions", "an object", &params.Extensions),
	)
}

// readParam reads one parameter of a request. Null is treated as absent.
func readParam[T any](given map[string]any, name, kind string, into *T) error {
	value, ok := given[name].(T)
	if !ok && given[name] != nil {
		return fault.Invalid(name, "must be %s; "+requestForm, kind)
	}
	*into = value
	return nil
}
