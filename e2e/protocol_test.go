package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARequestsUnknownPropertiesAreIgnored(t *testing.T) {
	w := newWorld(t)
	for _, extra := range []string{`"headers": {"Authorization": "x"}`, `"Query": "{ nothing }"`, `"VARIABLES": 5`, `"id": [1]`} {
		reply := w.admin.Post("application/json", strings.NewReader(`{"query": "{ __typename }", `+extra+`}`))
		require.Equal(t, "Query", reply.OK().Get("__typename").String(), extra)
	}
}

func TestAnEmptyQueryIsAFaultyDocumentInAWellFormedRequest(t *testing.T) {
	w := newWorld(t)
	stream := w.admin.Subscribe(``)
	stream.Next().Refused("INVALID_INPUT", "query")
	require.True(t, stream.End())
}

func TestTheMostWantedMediaTypeWins(t *testing.T) {
	w := newWorld(t)
	const older, newer, stream = "application/json", "application/graphql-response+json", "text/event-stream"
	for accept, want := range map[string]string{
		stream + ", " + older + ";q=0.1": stream,
		stream + ", */*":                 stream,
		stream + ";q=0.5, */*":           older,
		older + ";q=0, */*":              newer,
		older + ", */*":                  older,
		newer + ", */*":                  newer,
		newer + ";q=0.5, application/*":  older,
		older + ", " + newer:             newer,
		"text/*":                         older,
	} {
		reply := w.admin.Send(http.MethodGet, w.URL+"/graphql?query=%7B__typename%7D", http.Header{"Accept": {accept}}, nil)
		require.Equal(t, want+"; charset=utf-8", reply.Header.Get("Content-Type"), accept)
	}
}

func TestAMutationByGETIsNotAllowedEvenIfItIsInvalid(t *testing.T) {
	w := newWorld(t)
	for _, params := range []url.Values{
		{"query": {createTask}},
		{"query": {`mutation { nothing }`}},
		{"query": {`query a { nothing } mutation b { nothing }`}, "operationName": {"b"}},
	} {
		require.Equal(t, http.StatusMethodNotAllowed, w.admin.Send(http.MethodGet, w.URL+"/graphql?"+params.Encode(), nil, nil).Status, params)
	}
}

func TestWhatCannotBeDecodedIsRefusedAndNotDropped(t *testing.T) {
	w := newWorld(t)
	for _, variables := range []string{`{"a":"b;c"}`, `{"a":"100%"}`} {
		w.admin.Send(http.MethodGet, w.URL+"/graphql?query=%7B__typename%7D&variables="+variables, nil, nil).Refused("INVALID_INPUT", "URL")
	}

	const latin = "application/json; charset=ISO-8859-1"
	w.admin.Post(latin, strings.NewReader(`{"query": "{ __typename } # cafe"}`)).OK()
	reply := w.admin.Post(latin, strings.NewReader(`{"query": "{ __typename } # caf`+"\xe9"+`"}`))
	reply.Refused("INVALID_INPUT", "Content-Type")
	require.Equal(t, http.StatusUnsupportedMediaType, reply.Status)
}
