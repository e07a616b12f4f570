package text

import (
	"encoding/json"
	"strings"
)

// maxValues is roughly how many JSON values fit in the memory budget of one request.
const maxValues = 200_000

// maxDepth limits nesting, with room to spare for the message that wraps the value. Go's encoder, like most clients'
// decoders, rejects a whole message that nests too deeply, so one such value would break every list and stream that
// included it.
const maxDepth = 100

// JSON is an encoded JSON value, or "" for none. It is a Go string stored in a json column, because both bun's JSON
// encoding and jsonb alter or reject a value that contains \u0000.
type JSON string

// Bounded returns j if it is within MaxBody and maxValues. Otherwise it returns a JSON string that holds the start of j
// followed by CutMark.
func (j JSON) Bounded() JSON {
	values := strings.Count(string(j), ",") + strings.Count(string(j), "[") + strings.Count(string(j), "{") // an upper bound
	if len(j) <= MaxBody && values <= maxValues {
		return j
	}
	// Quoting makes text at most six times as long.
	return quoted(Prefix(string(j), MaxBody/8) + CutMark)
}

// Shallow returns j, or, if it nests deeper than maxDepth, a JSON string of its text.
func (j JSON) Shallow() JSON {
	if depth(j) > maxDepth {
		return quoted(string(j))
	}
	return j
}

func quoted(s string) JSON {
	encoded, _ := json.Marshal(s) //nolint:errchkjson // a string always encodes
	return JSON(encoded)
}

// depth returns the maximum nesting depth of arrays and objects in v.
func depth(v JSON) (deepest int) {
	for i, open, inString := 0, 0, false; i < len(v); i++ {
		switch c := v[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			open++
			deepest = max(deepest, open)
		case c == ']' || c == '}':
			open--
		}
	}
	return deepest
}

// FromRunner is the data of a message that a runner wrote itself, which must not pass for its agent's reply.
const FromRunner JSON = `{"from":"runner"}`
