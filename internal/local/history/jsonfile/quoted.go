package jsonfile

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/errand/errand/internal/base/text"
)

// MaxString is how many characters of a string's start are kept. It is more than the server stores of any text.
const MaxString = text.MaxBody + 1

const (
	// tailChars is the least that is kept of a long string's end, where Cline has a request's token counts.
	tailChars = 4 << 10
	// probeChars is how much of a string must look like an image for it to count as one.
	probeChars = 512
	// longestChar is the length of a character that is escaped as a surrogate pair.
	longestChar = len(`\ud83d\ude00`)
)

var (
	base64Text = regexp.MustCompile(`^[A-Za-z0-9+/\\]+$`)
	dataURL    = regexp.MustCompile(`^data:[a-z]+\\?/[\w.+-]+;base64,[A-Za-z0-9+/\\]+$`)
)

// quoted reads a JSON string into out. It counts characters rather than bytes, so that a long string is cut at the same
// place however it is escaped.
func (s *scanner) quoted() error {
	if len(s.out) > maxEntry {
		s.skip(1)
		return s.dropString(len(s.out), "")
	}
	s.take(1)
	start := len(s.out)
	if closed, err := s.chars(probeChars); closed || err != nil {
		return err
	}
	if isImage(s.out[:start-1], s.out[start:]) {
		return s.dropString(start, `"`)
	}
	if closed, err := s.chars(MaxString - probeChars); closed || err != nil {
		return err
	}
	for head, turn := len(s.out), 0; ; turn++ {
		latest := len(s.out)
		if closed, err := s.chars(tailChars); closed || err != nil {
			return err
		}
		if turn > 0 {
			s.out = slices.Replace(s.out, head, latest, []byte(text.CutMark)...)
		}
	}
}

// dropString consumes the rest of a string, and replaces out[start:] with end.
func (s *scanner) dropString(start int, end string) error {
	for {
		closed, err := s.chars(tailChars)
		s.out = s.out[:start]
		if closed || err != nil {
			s.out = append(s.out, end...)
			return err
		}
	}
}

// chars copies up to n characters of a string to out, and reports whether it reached and copied the closing quote.
func (s *scanner) chars(n int) (closed bool, err error) {
	for n > 0 {
		b := s.ahead(longestChar)
		if len(b) == 0 {
			return false, errCut
		}
		size := 0
		for limit := min(n, len(b)); size < limit && isPlain(b[size]); {
			size++
		}
		n -= max(size, 1)
		if size == 0 {
			if isLineEnd(b[0]) && s.byLine {
				return false, errCorrupt
			}
			size = charSize(b)
		}
		s.out = append(s.out, b[:size]...)
		s.skip(size)
		if b[0] == '"' {
			return true, nil
		}
	}
	return false, nil
}

func isPlain(c byte) bool { return c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' }

// charSize is the length of the first character of b, as JSON spells it.
func charSize(b []byte) int {
	const unit = longestChar / 2
	switch {
	case b[0] != '\\':
		_, size := utf8.DecodeRune(b)
		return size
	case len(b) < 2 || isLineEnd(b[1]):
		return 1
	case !isUnit(b):
		return 2
	case b[2]|0x20 == 'd' && bytes.IndexByte([]byte("89abAB"), b[3]) >= 0 && isUnit(b[unit:]):
		return longestChar
	}
	return unit
}

// isUnit reports whether b starts with an escaped UTF-16 unit.
func isUnit(b []byte) bool {
	return len(b) >= 6 && b[0] == '\\' && b[1] == 'u' && !bytes.ContainsAny(b[2:6], "\"\\\r\n")
}

// isImage reports whether a string that starts with probe is an attachment, given the JSON before it.
func isImage(before, probe []byte) bool {
	if bytes.HasSuffix(before, []byte(`"data":`)) || bytes.HasSuffix(before, []byte(`"base64":`)) {
		return base64Text.Match(probe) || dataURL.Match(probe)
	}
	typed := bytes.HasSuffix(before, []byte(`"text":`)) || bytes.HasSuffix(before, []byte(`"content":`))
	return !typed && dataURL.Match(probe)
}
