package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"
)

// api is a minimal GraphQL client. It must be cheap, since it shares the CPU with the server.
type api struct {
	address string
	http    *http.Transport
}

func newAPI(address string) *api {
	return &api{address, &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}}
}

// operation is the part of a request body that precedes the variables. It is encoded only once.
type operation struct {
	head  string
	names []string
}

// prepare takes a query, and the names of its variables in the order in which calls give their values.
func prepare(query string, names ...string) operation {
	return operation{`{"query":` + strconv.Quote(query) + `,"variables":{`, names}
}

// body builds a request body. The values must be numbers, booleans or strings of printable characters.
func (op operation) body(values ...any) []byte {
	body := append(make([]byte, 0, len(op.head)+128), op.head...)
	for i, value := range values {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(strconv.AppendQuote(body, op.names[i]), ':')
		if text, ok := value.(string); ok {
			body = strconv.AppendQuote(body, text)
		} else {
			body = fmt.Append(body, value)
		}
	}
	return append(body, "}}"...)
}

// call returns an operation's data, or an error if the result has any errors.
func (a *api) call(ctx context.Context, token string, op operation, values ...any) (gjson.Result, error) {
	answer, err := a.send(ctx, http.MethodPost, "/graphql", token, op.body(values...))
	if err == nil && bytes.Contains(answer, []byte(`"errors":`)) {
		err = fmt.Errorf("%s gave %s", op.body(values...), answer)
	}
	return gjson.GetBytes(answer, "data"), err
}

// ready succeeds once the server accepts requests.
func (a *api) ready(ctx context.Context) error {
	_, err := a.send(ctx, http.MethodGet, "/readyz", "", nil)
	return err
}

func (a *api) send(ctx context.Context, method, path, token string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+a.address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header["Content-Type"] = []string{"application/json"}
	if token != "" {
		request.Header["Authorization"] = []string{"Bearer " + token}
	}
	response, err := a.http.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", path, response.Status, answer)
	}
	return answer, err
}
