package text

import (
	"encoding/json"
	"strings"
)

// maxValues is about as many as fit in the memory that one request may have.
const maxValues = 200_000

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
	quoted, _ := json.Marshal(Prefix(string(j), MaxBody/8) + CutMark) //nolint:errchkjson // a string always encodes
	return JSON(quoted)
}
