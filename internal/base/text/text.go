// Package text validates and sanitizes text. Text from a person is rejected if it cannot be stored unchanged. Text from
// an agent is sanitized instead, because bad text must never fail a run.
package text

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/errand/errand/internal/base/fault"
)

// The limits on text.
const (
	MaxLine = 500     // characters in a title or a name
	MaxBody = 1 << 20 // bytes in a document, a prompt or a message
)

// CutMark ends text that was cut to fit a limit.
const CutMark = "… [cut]"

// CheckBody refuses a person's text that is too long or cannot be stored.
func CheckBody(field, s string) error {
	switch {
	case len(s) > MaxBody:
		return fault.Limit(field, "is %d bytes, and the limit is 1 MiB; shorten it", len(s))
	case strings.ContainsRune(s, 0):
		return fault.Invalid(field, "holds a NUL character; remove it")
	case !utf8.ValidString(s):
		return fault.Invalid(field, "is not valid UTF-8; convert it")
	}
	return nil
}

// CheckLine is like CheckBody, with the limit MaxLine. The text may be empty.
func CheckLine(field, s string) error {
	if n := utf8.RuneCountInString(s); n > MaxLine {
		return fault.Limit(field, "is %d characters, and the limit is %d; shorten it", n, MaxLine)
	}
	return CheckBody(field, s)
}

// CheckName is like CheckLine, but also rejects blank text.
func CheckName(field, s string) error {
	if Blank(s) {
		return fault.Invalid(field, "must not be empty")
	}
	return CheckLine(field, s)
}

// Blank reports whether s holds nothing but white space.
func Blank(s string) bool {
	return strings.TrimSpace(s) == ""
}

// OrNil returns a pointer to s, or nil if s is empty.
func OrNil[S ~string](s S) *S {
	if s == "" {
		return nil
	}
	return &s
}

// Of returns *s, or "" if s is nil.
func Of(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// Sanitize replaces NUL and invalid UTF-8 with U+FFFD.
func Sanitize(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// SanitizeBody sanitizes an agent's text and truncates it to MaxBody.
func SanitizeBody(s string) string {
	s = Sanitize(s)
	if len(s) <= MaxBody {
		return s
	}
	return Prefix(s, MaxBody-len(CutMark)) + CutMark
}

// SanitizeLine sanitizes an agent's text and truncates it to MaxLine.
func SanitizeLine(s string) string {
	s = Sanitize(s)
	if utf8.RuneCountInString(s) <= MaxLine {
		return s
	}
	runes := []rune(Prefix(s, MaxLine*utf8.UTFMax))
	return string(runes[:MaxLine-utf8.RuneCountInString(CutMark)]) + CutMark
}

// Headline returns the first non-blank line of s, truncated to at most n characters.
func Headline(s string, n int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	runes := []rune(Prefix(strings.TrimSpace(line), (n+1)*utf8.UTFMax))
	if len(runes) > n {
		runes = append(runes[:n-1], '…')
	}
	return string(runes)
}

// Prefix returns the longest start of s that has at most n bytes and splits no character.
func Prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Tail returns the end of s, of at most n bytes, without splitting a character.
func Tail(s string, n int) string {
	start := max(0, len(s)-n)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// Fold normalizes s for searching, with Unicode case folding and NFC.
func Fold(s string) string {
	return norm.NFC.String(cases.Fold().String(s))
}
