package claudehook

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSettings requires that putting hooks into any settings that are accepted gives JSON which has them.
func FuzzSettings(f *testing.F) {
	f.Add([]byte("\uFEFF{\r\n\t\"a\": 1.0,\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"x\"}]}]}\r\n}"))
	f.Add([]byte(`{"hooks": null, "ho\u006fks": {}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		document, err := parse(file)
		if err != nil {
			return
		}
		_, _ = withoutOurs(elements(member(member(document, "hooks").Raw, stopped)))
		written, err := formatLike(file, withMember(document, "hooks", `{"Stop":[1]}`))
		require.NoError(t, err)
		again, err := parse(written)
		require.NoError(t, err)
		var settings map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(again), &settings))
		require.JSONEq(t, `{"Stop":[1]}`, string(settings["hooks"]))
	})
}
