package sandbox

import (
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// mergeTokens returns the JSON of original with the values of the named fields, at any depth, taken from refreshed.
// It replaces only a string or a number that original already has, so refreshed cannot add a setting or remove one.
func mergeTokens(original, refreshed []byte, fields []string) []byte {
	merged := original
	var visit func(prefix string, object gjson.Result)
	visit = func(prefix string, object gjson.Result) {
		for name, value := range object.Map() {
			path := prefix + gjson.Escape(name)
			if value.IsObject() {
				visit(path+".", value)
				continue
			}
			token := gjson.GetBytes(refreshed, path)
			if slices.Contains(fields, name) && token.Type == value.Type && (token.Type == gjson.String || token.Type == gjson.Number) {
				if updated, err := sjson.SetRawBytes(merged, path, []byte(token.Raw)); err == nil {
					merged = updated
				}
			}
		}
	}
	visit("", gjson.ParseBytes(original))
	return merged
}
