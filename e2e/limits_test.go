package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/require"
)

func TestACostlyQueryIsRefused(t *testing.T) {
	w := newWorld(t)
	var doubling strings.Builder
	for i := range 70 {
		fmt.Fprintf(&doubling, ` fragment f%d on Query { ...f%d ...f%[2]d }`, i, i+1)
	}
	const nested = `query($n: Int! = 200) { tasks(first: $n) { nodes { ...f } } }
		fragment f on Task { executions(first: $n) { nodes { messages(last: $n) { nodes { id } } } } }`
	for name, c := range map[string]struct{ query, field, says string }{
		"fields":              {`{` + strings.Repeat(` __typename`, 1001) + `}`, "query", "1000 fields"},
		"before validation":   {`{` + strings.Repeat(` nothing`, 4900) + `}`, "query", "1000 fields"},
		"fragments that grow": {`{ ...f0 } fragment f70 on Query { __typename }` + doubling.String(), "query", "select each once"},
		"an unused fragment":  {`{ __typename } fragment f on Query {` + strings.Repeat(` __typename`, 1000) + `}`, "query", "1000 fields"},
		"depth":               {strings.Repeat(`{ a `, 101), "query", "100 levels"},
		"a deep value":        {`{ node(id: ` + strings.Repeat(`[`, 100_000), "query", "100 levels"},
		"tokens":              {`{ tasks(filter: {status: [` + strings.Repeat(`FAILED `, 30_000) + `]}) { totalCount } }`, "query", "30000 tokens"},
		"a long name":         {`{ ` + strings.Repeat(`a`, 256) + ` }`, "query", "255 characters"},
		"nodes":               {nested, "query", "500000 nodes"},
		"a page":              {`{ tasks(first: 201) { totalCount } }`, "first", "200 entries"},
		"a page of events":    {`{ events(first: 201) { __typename } }`, "first", "200 entries"},
	} {
		t.Run(name, func(t *testing.T) {
			require.Contains(t, w.admin.In(t).Try(c.query).Refused("LIMIT_EXCEEDED", c.field), c.says)
		})
	}

	w.admin.Do(`{` + strings.Repeat(` __typename`, 1000) + `}`)
	w.admin.Do(nested, vars{"n": 79})
	w.admin.Try(nested, vars{"n": 80}).Refused("LIMIT_EXCEEDED", "query") // though its text has passed before
}

func TestOrdinaryIntrospectionPassesWithoutAToken(t *testing.T) {
	w := newWorld(t)
	schema := w.As("").Do(introspection.Query).Get("__schema")
	require.Contains(t, texts(schema.Get("types.#.name")), "TaskStatusChanged")
	require.NotContains(t, texts(schema.Get("directives.#.name")), "defer")

	const cycle = `fields { type { fields { type { fields { type { fields { name } } } } } } }`
	w.As("").Try(`{ __schema { types { `+cycle+` } } }`).Refused("INVALID_INPUT", "query")
}

func TestARequestHoldsAtMostEightMebibytes(t *testing.T) {
	w := newWorld(t)
	const request = `{"query": "{ __typename }"}`
	full := request + strings.Repeat(" ", 8<<20-len(request))
	w.admin.Post("application/json", strings.NewReader(full)).OK()

	for contentType, body := range map[string]string{
		"application/json":                full + " ",
		"multipart/form-data; boundary=x": "--x\r\nContent-Disposition: form-data; name=operations\r\n\r\n" + full + " \r\n--x--",
	} {
		reply := w.admin.Post(contentType, strings.NewReader(body))
		require.Contains(t, reply.Refused("LIMIT_EXCEEDED", "body"), "8 MiB")
		require.Equal(t, http.StatusRequestEntityTooLarge, reply.Status)
	}
}
