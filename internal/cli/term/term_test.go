package term

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextCannotControlTheTerminal(t *testing.T) {
	const hostile = "\x1b[31mred\x1b[0m\x1b[2J \x1b]0;title\a \u009b1m \u202eab\bc\rnext\r\n"
	var out strings.Builder
	p := NewPrinter(&out)

	p.Block("| ", hostile)
	assert.Equal(t, "| red �]0;title� �1m �ab�c\n| next\n", out.String())

	out.Reset()
	p.Linef("%s.", "one\ntwo\x1b")
	p.Table([][]string{{"a\tb\n", "c\x07"}})
	assert.Equal(t, "one two�.\na b   c�\n", out.String())

	out.Reset()
	require.NoError(t, p.JSON(hostile))
	assert.Equal(t, Escape(out.String()), out.String())
	var decoded string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &decoded))
	assert.Equal(t, hostile, decoded)
}

func TestFormatSecondsDropsZeroUnits(t *testing.T) {
	for seconds, want := range map[int]string{10: "10s", 60: "1m", 90: "1m30s", 600: "10m", 5400: "1h30m", 86400: "24h"} {
		assert.Equal(t, want, FormatSeconds(seconds))
	}
}

func TestFormatTimeShowsOnlyAsMuchOfTheDateAsIsNeeded(t *testing.T) {
	now := time.Date(2030, 12, 28, 23, 0, 0, 0, time.FixedZone("CET", 3600))
	for ahead, want := range map[time.Duration]string{
		0:                          "23:00 CET (now)",
		5 * time.Second:            "23:00:05 CET (in 5 s)",
		4 * time.Minute:            "23:04 CET (in 4 min)",
		time.Hour - time.Second:    "23:59:59 CET (in 1 h)",
		-125 * time.Minute:         "20:55 CET (2 h 5 min ago)",
		10*time.Hour + time.Second: "Sun 29 Dec 09:00 CET (in 10 h)",
		120 * time.Hour:            "Thu 2 Jan 2031 23:00 CET (in 5 days)",
	} {
		assert.Equal(t, want, formatTime(now.Add(ahead).UTC(), now))
	}
}
