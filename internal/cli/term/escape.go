package term

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ansiSequence matches the sequences that colour text or move the cursor. They hold no words, so dropping them hides none.
var ansiSequence = regexp.MustCompile(`\x1b\[[0-9;:?]*[A-Za-z]`)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Escape returns text that a terminal can only display: it has no control character but newline and tab.
func Escape(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && isControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, lineEnds.Replace(ansiSequence.ReplaceAllString(s, "")))
}

var toSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// EscapeLine is harmless for text that must not pass for a line or a column of Errand's own.
func EscapeLine(s string) string { return toSpaces.Replace(Escape(s)) }

// ShowControls is EscapeLine for text in which every character counts, such as a command to approve or a line of a patch.
// It drops nothing: what a terminal would act on or hide becomes a sign, such as ␛, <U+202E> or, for a stray byte, <E9>.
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

// escapeJSON escapes the controls that an encoder leaves in strings. The value stays the same.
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

// isControl also counts the characters that reorder text, with which a command can be made to read as another.
func isControl(r rune) bool {
	return unicode.IsControl(r) || (r >= 0x202A && r <= 0x202E) || (r >= 0x2066 && r <= 0x2069)
}
