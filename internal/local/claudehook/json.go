package claudehook

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Settings are edited as JSON text, which keeps the order of their keys and the spelling of their values.

const byteOrderMark = "\uFEFF"

var indentation = regexp.MustCompile(`\n([ \t]+)"`)

// member returns the value of a key in an object. For a repeated key it returns the last value, as JavaScript does.
func member(object, key string) (value gjson.Result) {
	for k, v := range gjson.Parse(object).ForEach {
		if k.Str == key {
			value = v
		}
	}
	return value
}

// withMember sets a key, keeping its position if it exists and appending it otherwise. An empty value deletes the key.
func withMember(object, key, value string) string {
	var members []string
	put := func() {
		if value != "" {
			members, value = append(members, quoteJSON(key)+":"+value), ""
		}
	}
	if parsed := gjson.Parse(object); parsed.IsObject() {
		for k, v := range parsed.ForEach {
			if k.Str == key {
				put()
			} else {
				members = append(members, k.Raw+":"+v.Raw)
			}
		}
	}
	put()
	return "{" + strings.Join(members, ",") + "}"
}

func elements(list gjson.Result) (all []string) {
	if list.IsArray() {
		for _, element := range list.Array() {
			all = append(all, element.Raw)
		}
	}
	return all
}

// array joins elements into a JSON array. It returns "" if there are none.
func array(elements []string) string {
	if len(elements) == 0 {
		return ""
	}
	return "[" + strings.Join(elements, ",") + "]"
}

func quoteJSON(s string) string {
	quoted, _ := json.Marshal(s) // A string cannot fail.
	return string(quoted)
}

// formatLike gives a document the indentation, line ends and byte-order mark of a file.
func formatLike(file []byte, document string) ([]byte, error) {
	indent := "  "
	if match := indentation.FindSubmatch(file); match != nil {
		indent = string(match[1])
	}
	var b bytes.Buffer
	if bytes.HasPrefix(file, []byte(byteOrderMark)) {
		b.WriteString(byteOrderMark)
	}
	if err := json.Indent(&b, []byte(document+"\n"), "", indent); err != nil {
		return nil, err
	}
	if bytes.Contains(file, []byte("\r\n")) {
		return bytes.ReplaceAll(b.Bytes(), []byte("\n"), []byte("\r\n")), nil
	}
	return b.Bytes(), nil
}
