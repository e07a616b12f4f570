package text_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/text"
)

func TestSanitizedTextPassesTheChecksAndKeepsWhatItCan(t *testing.T) {
	pieces := []string{"a", "é", "€", "🙂", "\x00", "\xff", "\xe2\x82", `"`, "\n"}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		var unit strings.Builder
		for range 1 + random.IntN(9) {
			unit.WriteString(pieces[random.IntN(len(pieces))])
		}
		around := []int{text.MaxLine, text.MaxLine * 3, text.MaxBody}[round%3]
		given := strings.Repeat("x", random.IntN(4)) + strings.Repeat(unit.String(), around/unit.Len()+random.IntN(3))
		whole := text.Sanitize(given)

		for _, c := range []struct {
			sanitized string
			check     func(field, s string) error
		}{{text.SanitizeLine(given), text.CheckLine}, {text.SanitizeBody(given), text.CheckBody}} {
			require.NoError(t, c.check("", c.sanitized))
			kept, cut := strings.CutSuffix(c.sanitized, text.CutMark)
			require.Equal(t, c.check("", whole) != nil, cut, "it is cut exactly when it is too long")
			require.True(t, strings.HasPrefix(whole, kept))
		}
	}
}

func TestBoundedJSONStaysJSON(t *testing.T) {
	require.Equal(t, text.JSON(`{"a":1}`), text.JSON(`{"a":1}`).Bounded())
	require.Equal(t, byte('"'), text.JSON("[" + strings.Repeat("0,", 400_000) + "0]").Bounded()[0], "the server would refuse so many values")
	for _, filler := range []string{"<", `\"`, "🙂"} {
		bounded := text.JSON(`"` + strings.Repeat(filler, text.MaxBody) + `"`).Bounded()
		require.LessOrEqual(t, len(bounded), text.MaxBody)
		require.True(t, json.Valid([]byte(bounded)) && utf8.ValidString(string(bounded)))
	}
}
