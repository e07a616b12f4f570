package transport

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRequest requires that only one whole JSON object is taken for a request.
func FuzzRequest(f *testing.F) {
	f.Add(`{"query": "{ a }", "operationName": null, "variables": {"n": 1e400}, "extensions": {"persistedQuery": {"sha256Hash": "a", "version": 1}}}`)
	f.Add("\uFEFF{\"query\": \"\"} {}")
	f.Fuzz(func(t *testing.T, body string) {
		if _, err := decodeRequest([]byte(body)); err == nil {
			require.True(t, json.Valid([]byte(strings.TrimPrefix(body, "\uFEFF"))))
		}
	})
}
