package term

import (
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// EnumText turns an enum's value into prose: IN_PROGRESS into "in progress".
func EnumText[E ~string](value E) string {
	return strings.ToLower(strings.ReplaceAll(string(value), "_", " "))
}

var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// FormatSeconds writes seconds as "45s", "2m5s" or "24h".
func FormatSeconds(seconds int) string {
	return zeroUnits.ReplaceAllString((time.Duration(seconds) * time.Second).String(), "$1")
}

// FormatBytes formats a size, such as "1.2 MB".
func FormatBytes(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// FormatDollars formats an amount of US dollars. A very small one is never shown as $0.00.
func FormatDollars(amount float64) string {
	if amount > 0 && amount < 0.005 {
		return "<$0.01"
	}
	return "$" + humanize.FormatFloat("#,###.##", amount)
}

// RelativeTime describes t relative to now, such as "3 minutes ago". If t is nil, it returns otherwise.
func RelativeTime(t *time.Time, otherwise string) string {
	if t == nil {
		return otherwise
	}
	return humanize.Time(*t)
}

// Shorten returns the first line of s, truncated to at most most characters.
func Shorten(s string, most int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	if runes := []rune(line); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return strings.TrimSpace(line)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellQuote quotes s, if needed, as a single argument in a shell command that the user will copy.
func ShellQuote(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Plural returns a count with its noun, such as "1 file" or "2 files".
func Plural(n int, noun string) string { return english.Plural(n, noun, noun+"s") }

// Capitalize puts the first letter of s in upper case. s must start with an ASCII character.
func Capitalize(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
