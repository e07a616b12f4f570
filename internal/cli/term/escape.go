package term

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ansiSequence matches the escape sequences that colour text or move the cursor. Removing them loses no text.
var ansiSequence = regexp.MustCompile(`\x1b\[[0-9;:?]*[A-Za-z]`)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Escape makes text safe to print on a terminal. It removes ANSI styling, and replaces every other control character
// except newline and tab.
func Escape(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && isControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, lineEnds.Replace(ansiSequence.ReplaceAllString(s, "")))
}

var toSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// EscapeLine is like Escape, but also replaces newlines and tabs with spaces, so that the text cannot imitate a line or
// a column of Errand's own output.
func EscapeLine(s string) string { return toSpaces.Replace(Escape(s)) }

// ShowControls is like EscapeLine, for text in which every character matters, such as a command to approve or a line of
// a patch. It removes nothing: control and invisible characters become visible, such as ␛, <U+202E>, or <E9> for an
// invalid byte.
func ShowControls(s string) string {
	const controlPictures = 0x2400
	var b strings.Builder
	for s != "" {
		r, width := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && width == 1:
			fmt.Fprintf(&b, "<%02X>", s[0])
		case r < ' ' && r != '\t':
			b.WriteRune(controlPictures + r)
		case r != '\t' && (isControl(r) || unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)):
			fmt.Fprintf(&b, "<%U>", r)
		default:
			b.WriteRune(r)
		}
		s = s[width:]
	}
	return b.String()
}

// escapeJSON escapes the control characters that encoding/json leaves in strings. The decoded value is unchanged.
func escapeJSON(encoded string) string {
	var b strings.Builder
	for _, r := range encoded {
		if r > '~' && isControl(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isControl reports whether r is a control character. That includes the bidirectional overrides, which can make one
// command look like another.
func isControl(r rune) bool {
	return unicode.IsControl(r) || (r >= 0x202A && r <= 0x202E) || (r >= 0x2066 && r <= 0x2069)
}
