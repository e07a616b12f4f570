package jsonfile

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

const (
	bufferSize = 32 << 10
	// maxEntry is the most bytes that an entry may have once its strings are shortened.
	maxEntry = 24 << 20
)

// scanner finds where values begin and end, and leaves validation to encoding/json, whose own decoder can neither
// shorten a string nor continue after a bad entry.
type scanner struct {
	src    io.Reader
	err    error // the read error from src, other than EOF
	buf    []byte
	unread []byte // the end of buf
	out    []byte // the value being read

	byLine      bool // whether an unfinished value ends where a line starts another
	atLineStart bool

	yield          func(json.RawMessage) bool
	whole, skipped int
}

func newScanner(src io.Reader, yield func(json.RawMessage) bool) *scanner {
	return &scanner{src: src, buf: make([]byte, bufferSize), yield: yield}
}

// ahead returns the unread bytes: at least n, unless the file ends first.
func (s *scanner) ahead(n int) []byte {
	if len(s.unread) < n && s.src != nil {
		kept := copy(s.buf, s.unread)
		read, err := io.ReadFull(s.src, s.buf[kept:])
		s.unread = s.buf[:kept+read]
		if err != nil {
			s.src = nil
			if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				s.err = err
			}
		}
	}
	return s.unread
}

func (s *scanner) skip(n int) {
	s.atLineStart = isLineEnd(s.unread[n-1])
	s.unread = s.unread[n:]
}

// token consumes white space, and returns the byte after it. Files that were joined have byte-order marks inside.
func (s *scanner) token() (byte, bool) {
	const mark = "\uFEFF"
	for {
		switch b := s.ahead(len(mark)); {
		case len(b) == 0:
			return 0, false
		case b[0] == ' ' || b[0] == '\t' || isLineEnd(b[0]):
			s.skip(1)
		case len(b) >= len(mark) && string(b[:len(mark)]) == mark:
			s.unread = b[len(mark):]
		default:
			return b[0], true
		}
	}
}

func (s *scanner) skipLine() {
	for len(s.ahead(1)) > 0 && !isLineEnd(s.unread[0]) {
		s.skip(1)
	}
}

// value reads the next value into out.
func (s *scanner) value() error {
	s.out = s.out[:0]
	lines := 0
	for depth := 0; ; {
		c, ok := s.token()
		if !ok {
			return errCut
		}
		if s.byLine && s.atLineStart && depth > 0 {
			// A line that starts with a brace continues the value only inside an indented object, and never on its second line.
			if lines++; c == '{' && (lines == 1 || strings.IndexByte("[,:", s.out[len(s.out)-1]) < 0) {
				return errCorrupt
			}
		}
		switch c {
		case '"':
			if err := s.quoted(); err != nil {
				return err
			}
		case '{', '[':
			depth++
			s.take(1)
		case '}', ']':
			depth--
			s.take(1)
		case ',', ':':
			s.take(1)
		default:
			if !s.literal() && depth == 0 {
				return errCut // The number may have had more digits.
			}
		}
		if depth < 0 {
			return errCorrupt
		}
		if depth == 0 {
			return nil
		}
	}
}

// literal reads a number or a word, and reports whether anything follows it.
func (s *scanner) literal() bool {
	if n := len(s.out); n > 0 && n <= maxEntry && !isDelimiter(s.out[n-1]) {
		s.out = append(s.out, ' ') // Two numbers must not become one.
	}
	for len(s.ahead(1)) > 0 {
		if isDelimiter(s.unread[0]) {
			return true
		}
		s.take(1)
	}
	return false
}

// take consumes n bytes, and keeps them unless the value is already too large.
func (s *scanner) take(n int) {
	if len(s.out) <= maxEntry {
		s.out = append(s.out, s.unread[:n]...)
	}
	s.skip(n)
}

func isLineEnd(c byte) bool   { return c == '\n' || c == '\r' }
func isDelimiter(c byte) bool { return strings.IndexByte("{}[],:\" \t\r\n", c) >= 0 }
