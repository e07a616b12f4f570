package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestJSONThatNestsTooDeepIsServedAsText(t *testing.T) {
	w := newWorld(t)
	nested := func(depth int, core string) string {
		return strings.Repeat("[", depth) + core + strings.Repeat("]", depth)
	}
	deepest, tooDeep := nested(100, `"\"[{"`), nested(9996, "")
	w.ask(w.running(), vars{"details": json.RawMessage(tooDeep)})
	w.ask(w.running(), vars{"details": json.RawMessage(deepest)})

	details := w.admin.Do(`{ events(filter: {types: ["InterventionRequested"]}) {
		nodes { ... on InterventionRequested { intervention { details } } } } }`).Get("events.nodes.#.intervention.details").Array()
	require.Equal(t, []string{tooDeep, deepest}, []string{details[0].Str, details[1].Raw})
}

func TestAnIntInTheQueryFitsIn32Bits(t *testing.T) {
	w := newWorld(t)
	w.admin.Try(`{ tasks(first: 2147483648) { totalCount } }`).Refused("INVALID_INPUT", "query")
	w.admin.Try(`{ tasks(first: 2147483647) { totalCount } }`).Refused("LIMIT_EXCEEDED", "first")
}
