package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/99designs/gqlgen/graphql"

	"github.com/errand/errand/internal/fault"
	"github.com/errand/errand/internal/ration"
)

const maxRequest = 8 << 20

var errTooLarge = fault.Limit("body", "is past the limit of 8 MiB; send less at once, or send it as a file")

// readAll reads a request's JSON, within its ration.
func readAll(ctx context.Context, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(ration.JSON(ctx, io.LimitReader(r, maxRequest+1)))
	if len(data) > maxRequest {
		return nil, errTooLarge
	}
	return data, err
}

// decode reads one JSON value, and keeps the digits of its numbers.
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

// decodeRequest reads the JSON form of a request.
func decodeRequest(data []byte) (*graphql.RawParams, error) {
	params := &graphql.RawParams{}
	err := decode(data, params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fault.Invalid(wrong.Field, `cannot be a JSON %s; a request is {"query": "…", "variables": {…}}`, wrong.Value)
	}
	if err != nil {
		return nil, fault.Invalid("body", `is not one JSON object; a request is {"query": "…", "variables": {…}}`)
	}
	return params, requireQuery(params)
}

func requireQuery(params *graphql.RawParams) error {
	if params.Query == "" {
		return fault.Invalid("query", "is missing; /playground has examples")
	}
	return nil
}
