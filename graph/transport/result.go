package transport

import (
	"bytes"
	"encoding/json"

	"github.com/vektah/gqlparser/v2/gqlerror"
)

// result is a response as it is sent. Unlike gqlgen's, it has no data key when the request was rejected.
type result struct {
	Errors gqlerror.List
	Data   json.RawMessage
	// encoded is the complete JSON of a shared result, which is sent many times. Data is then a slice of it.
	encoded []byte
}

// forSharing returns a copy of an error-free result, without its buffer's spare capacity.
func (r *result) forSharing() *result {
	parts := r.framed("", "")
	encoded := bytes.Join(parts, nil)
	return &result{Data: encoded[len(parts[0]) : len(encoded)-len(parts[2])], encoded: encoded}
}

// framed returns the result as one line of JSON between a prefix and a suffix. It returns pieces, to avoid copying
// large data.
func (r *result) framed(before, after string) [][]byte {
	head := append([]byte(before), '{')
	if len(r.Errors) > 0 {
		head = append(append(head, `"errors":`...), encode(r.Errors)...)
		if r.Data != nil {
			head = append(head, ',')
		}
	}
	if r.Data != nil {
		head = append(head, `"data":`...)
	}
	data := r.Data
	// A JSON scalar is written as it was stored. A line break in it is only white space to JSON, but would end a
	// server-sent event.
	for _, lineBreak := range [...]byte{'\n', '\r'} {
		if bytes.IndexByte(data, lineBreak) >= 0 {
			data = bytes.ReplaceAll(data, []byte{lineBreak}, nil)
		}
	}
	return [][]byte{head, data, []byte("}" + after)}
}

func lengthOf(parts [][]byte) (length int) {
	for _, part := range parts {
		length += len(part)
	}
	return length
}

// encode returns one of this package's messages as a line of JSON.
func encode(v any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // the messages hold only strings and integers
	}
	return bytes.TrimSuffix(line.Bytes(), []byte("\n"))
}
