// Package model holds the types that exist only for GraphQL: scalars, connections, events and payloads.
package model

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
)

// The errors in this file name no field, because the error presenter adds it.

// MarshalID writes the empty id as null.
func MarshalID(v id.ID) graphql.Marshaler { return marshalOptional(string(v)) }

// UnmarshalID accepts any string. A malformed id is treated as one that does not exist.
func UnmarshalID(v any) (id.ID, error) {
	if v == nil {
		return "", nil
	}
	s, err := graphql.UnmarshalID(v)
	if s == "" {
		// An empty id, such as a script's unset variable, must not be mistaken for an omitted argument.
		s = "(empty)"
	}
	return id.ID(text.Prefix(text.Sanitize(s), 100)), err
}

// MarshalCursor writes the empty cursor as null.
func MarshalCursor(v record.Cursor) graphql.Marshaler { return marshalOptional(string(v)) }

// UnmarshalCursor accepts any string. Each list validates its own cursors.
func UnmarshalCursor(v any) (record.Cursor, error) {
	s, _ := v.(string)
	if s == "" {
		return "", fault.Invalid("", "must be a cursor that this API gave, or null")
	}
	return record.Cursor(s), nil
}

// MarshalDateTime writes UTC.
func MarshalDateTime(t time.Time) graphql.Marshaler {
	return graphql.MarshalString(t.UTC().Format(time.RFC3339Nano))
}

// UnmarshalDateTime reads RFC 3339 with any offset.
func UnmarshalDateTime(v any) (time.Time, error) {
	s, _ := v.(string)
	t, err := time.Parse(time.RFC3339Nano, strings.ToUpper(s))
	if t = t.UTC(); err != nil || t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, fault.Invalid("", `must be a date and a time with an offset, such as "2026-03-01T09:00:00Z"`)
	}
	return t.Truncate(time.Microsecond), nil
}

// MarshalJSON writes the value as it was stored, unless it nests too deep.
func MarshalJSON(v text.JSON) graphql.Marshaler {
	if v == "" {
		return graphql.Null
	}
	return graphql.WriterFunc(func(w io.Writer) { _, _ = io.WriteString(w, string(v.Shallow())) })
}

// UnmarshalJSON encodes the value for storing.
func UnmarshalJSON(v any) (text.JSON, error) {
	if v == nil {
		return "", nil
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(keepEmptyLists(v))
	return text.JSON(strings.TrimSpace(encoded.String())), err
}

// keepEmptyLists preserves [] in a literal. gqlparser reads it as a nil slice, which would be stored as null.
func keepEmptyLists(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, element := range v {
			list[i] = keepEmptyLists(element)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, value := range v {
			object[name] = keepEmptyLists(value)
		}
		return object
	}
	return v
}

// MarshalUpload is never called, since no field returns an upload, but gqlgen requires it.
func MarshalUpload(task.Upload) graphql.Marshaler { return graphql.Null }

// UnmarshalUpload accepts only what the multipart transport put in the variables.
func UnmarshalUpload(v any) (task.Upload, error) {
	upload, ok := v.(task.Upload)
	if !ok {
		return upload, fault.Invalid("", "must be a file; send the request as multipart/form-data, with operations, map and the file")
	}
	return upload, nil
}

func marshalOptional(s string) graphql.Marshaler {
	if s == "" {
		return graphql.Null
	}
	return graphql.MarshalString(s)
}
