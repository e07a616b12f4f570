package text

import "encoding/json"

// JSON is an encoded JSON value, or "" for none. It is a string, and its column
// is json, because bun and jsonb both alter or refuse a value that holds \u0000.
type JSON string

// Bounded returns j, or, if j is past MaxBody, a JSON string with its marked start.
func (j JSON) Bounded() JSON {
	if len(j) <= MaxBody {
		return j
	}
	// Quoting makes text at most six times as long.
	quoted, _ := json.Marshal(Prefix(string(j), MaxBody/8) + CutMark) //nolint:errchkjson // a string always encodes
	return JSON(quoted)
}
