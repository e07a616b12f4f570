package text

import (
	"encoding/json"
	"strings"
)

// maxValues is about as many as fit in the memory that one request may have.
const maxValues = 200_000

// maxDepth leaves room for the message around a value. Go's encoder, like most clients' decoders,
// refuses a whole message that nests too deep, so one such value would spoil every list and stream that held it.
const maxDepth = 100

// JSON is an encoded JSON value, or "" for none. It is a string, and its column
// is json, because bun and jsonb both alter or refuse a value that holds \u0000.
type JSON string

// Bounded returns j, or, if j is past MaxBody or has too many values, a JSON string with its marked start.
func (j JSON) Bounded() JSON {
	values := strings.Count(string(j), ",") + strings.Count(string(j), "[") + strings.Count(string(j), "{") // at most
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

// depth returns how many lists and objects are around a value's innermost part.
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
