package typed_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/typed"
)

func TestNumber(t *testing.T) {
	for s, want := range map[string]int64{
		"0": 0, "010": 10, "09": 9, " 7 ": 7, "-3": -3, "+3": 3, "1,000": 1000, "1_000": 1000, "1 000": 1000, "1\u202f000": 1000,
		"1'000": 1000, "050,000": 50_000, "10k": 10_000, "10 K": 10_000, "1.1M": 1_100_000, ".5k": 500, "2 million": 2e6, "5.0": 5,
	} {
		got, err := typed.Number(s)
		require.NoError(t, err, s)
		assert.Equal(t, want, got, s)
	}
	for s, cause := range map[string]string{
		"1.000": "ambiguous", "1.000.000": "ambiguous", "1,5m": "ambiguous", "10,00": "ambiguous", "0,500k": "ambiguous",
		"1.5": "not a whole number", "0x10": "not a number", "1e3": "not a number", "": "not a number", "1 0": "not a number",
		"99999999999999999999": "too large",
	} {
		_, err := typed.Number(s)
		assert.ErrorContains(t, err, cause, s)
		assert.ErrorContains(t, err, fmt.Sprintf("%q", s))
	}
}

func TestDuration(t *testing.T) {
	const day = 24 * time.Hour
	for s, want := range map[string]time.Duration{
		"0": 0, "-1s": -time.Second, "500ms": time.Second / 2, "1h30m": 90 * time.Minute, "1h 30m": 90 * time.Minute, "1.5 H": 90 * time.Minute,
		"1 hour and 30 minutes": 90 * time.Minute, "1 hr, 30 mins": 90 * time.Minute, "an hour": time.Hour, "010 min": 10 * time.Minute,
		"1d": day, "1d12h": day + 12*time.Hour, "0.5d": day / 2, "2 weeks": 14 * day, "3,600s": time.Hour,
	} {
		got, err := typed.Duration(s)
		require.NoError(t, err, s)
		assert.Equal(t, want, got, s)
	}
	for s, cause := range map[string]string{
		"30": "has no unit", "1h30": "30 has no unit", "1:30": "ambiguous", "1M": "minutes or months", "1 month": "vary in length",
		"1y": "vary in length", "1,5h": "comma", "1 2h": "not a duration", "": "not a duration", "soon": "not a duration",
		"2 parsecs": "not a duration", "1d-1h": "not a duration", "999999999d": "too long",
	} {
		_, err := typed.Duration(s)
		assert.ErrorContains(t, err, cause, s)
		assert.ErrorContains(t, err, fmt.Sprintf("%q", s))
	}
}

// now is Thursday 31 January on its own clock, and still the 30th in UTC.
var now = time.Date(2030, 1, 31, 4, 0, 0, 0, time.FixedZone("CST", 8*3600))

func TestTime(t *testing.T) {
	for s, want := range map[string]string{
		"in 2 hours": "2030-01-30T22:00:00Z", "In 1h 30m": "2030-01-30T21:30:00Z", "1d from now": "2030-01-31T20:00:00Z",
		"2030-02-01T09:00:00+01:00": "2030-02-01T08:00:00Z", "2030-02-01 09:00z": "2030-02-01T09:00:00Z",
		"23:00": "23:00", "at 9 pm": "9 pm", "9:30 pm": "9:30 pm", "9 : 30 pm": "9 : 30 pm", "noon": "12:00", "midnight": "00:00",
		"fri 9:00": "Friday 9:00", "sat 9:00": "Saturday 9:00", "on Friday, at 9am": "Friday 9am", "9am this fri": "Friday 9am",
		"today 9pm": "2030-01-31 9pm", "Tomorrow 9:00": "2030-02-01 9:00", "noon tomorrow": "2030-02-01 12:00",
		"2030-02-03T9:00": "2030-02-03 9:00", "2030/2/3 9:00": "2030-02-03 9:00", "Feb 3rd, 2030 9:00": "2030-02-03 9:00",
		"3 february 2030 at 9:00": "2030-02-03 9:00", "13.02.2030 9:00": "2030-02-13 9:00", "2/13/2030 9:00": "2030-02-13 9:00",
	} {
		at, err := typed.ParseTime(s, now)
		require.NoError(t, err, s)
		got := at.Clock
		switch {
		case at.Instant != nil:
			got = at.Instant.UTC().Format(time.RFC3339)
		case at.Date != nil:
			got = at.Date.Format(time.DateOnly) + " " + got
		case at.Weekday != nil:
			got = at.Weekday.String() + " " + got
		}
		assert.Equal(t, want, got, s)
	}
	for s, cause := range map[string]string{
		"01/02/2030 9:00": "write 2030-02-01 or 2030-01-02", "next fri 9:00": "ambiguous", "fri 9": "morning or the evening",
		"fri midnight": "ambiguous", "every fri 9:00": "repeats", "in 2": "has no unit", "in 1M": "minutes or months", "in -1h": "not a wait",
		"in a while": "not a duration", "tomorrow": "not a time", "2030-01-31": "not a time", "2030-02-30 9:00": "not a date",
		"9:00 EST": "not a date", "1/2/30 9:00": "not a date",
	} {
		_, err := typed.ParseTime(s, now)
		assert.ErrorContains(t, err, cause, s)
	}
}

func TestPathIsFoundHoweverItIsTyped(t *testing.T) {
	files := []string{"README.md", "docs/README.md", "src/auth/login.go", "src/auth/a.go", "lib/a.go", "cmd/web/main.go"}
	for s, want := range map[string]string{
		"src/auth/login.go": "src/auth/login.go", "login.go": "src/auth/login.go", "auth/login.go": "src/auth/login.go",
		`src\auth\login.go`: "src/auth/login.go", `.\src\`: "src", "../auth/login.go": "src/auth/login.go", "auth": "src/auth",
		"/home/me/web/src/auth/login.go": "src/auth/login.go", `"C:\Users\me\web\src\auth\login.go"`: "src/auth/login.go",
		"~/elsewhere/docs/README.md": "docs/README.md", "/home/me/web/cmd/web/main.go": "cmd/web/main.go", "/lib/a.go": "lib/a.go",
		"README.md": "README.md", "a.go": "lib/a.go src/auth/a.go", ".": ".", "/home/me/web/": ".",
		"in.go": "", "/home/me/web/test/README.md": "",
	} {
		assert.Equal(t, want, strings.Join(typed.ParsePath(s).Resolve("web", files), " "), s)
	}
}

func TestListOfPlainLinesKeepsEachAsItIs(t *testing.T) {
	got, err := typed.List("# count the files\r\n\r\n  ls -l \r-v is broken\n*.go files too\n1.5 is out")
	require.NoError(t, err)
	assert.Equal(t, []string{"# count the files", "ls -l", "-v is broken", "*.go files too", "1.5 is out"}, got)
}

func TestMarkdownListGivesItsOpenItems(t *testing.T) {
	const list = `# Tonight

Do these in order:
- [ ] Add a parser
  for dates
- [x] Fix the build
  and its notes
  - [ ] Pin Go
- [ ]
* [link](x) is dead
 + Update __init__.py

---
<!-- later -->
Later
=====
1. Test it
	- on Windows
	- [X] on Linux
2) Ship it
* * *
[ ] Rest
`
	for _, end := range []string{"\n", "\r\n", "\r", " \n"} {
		got, err := typed.List(strings.ReplaceAll(list, "\n", end))
		require.NoError(t, err)
		assert.Equal(t, []string{
			"Add a parser for dates", "Pin Go", "[link](x) is dead", "Update __init__.py", "Test it - on Windows", "Ship it", "Rest",
		}, got)
	}
	pasted, err := typed.List("-\u00a0[\u00a0]\u00a0One\n\u00a0-\u00a0Two\n-\u00a0[x]\u00a0Three")
	require.NoError(t, err)
	assert.Equal(t, []string{"One", "Two"}, pasted, "a no-break space is a space")

	for list, cause := range map[string]string{
		"- One\n\nIs this a prompt?\n- Two": `line 3, "Is this a prompt?"`,
		"- Run\n  ```\n  make\n  ```":       "line 2 starts a code block",
	} {
		_, err := typed.List(list)
		assert.ErrorContains(t, err, cause)
	}
}
