// Package jsonfile reads agents' JSON and JSON Lines files one entry at a time.
//
// Such files reach hundreds of megabytes, and are often truncated or have a corrupt end. Every sequence here yields the
// complete entries first, and then at most one error. If that error is [ErrDamaged], the entries before it are valid,
// and the caller should only warn.
//
// Each entry is valid JSON without indentation, and the caller may keep it. To bound memory, the middle of a string of
// more than [MaxString] characters is replaced by [text.CutMark], and a base64 image becomes the empty string.
package jsonfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// ErrDamaged reports a file that is cut short, or of which a part is not JSON.
	ErrDamaged = errors.New("is damaged")
	// ErrShape reports a file that does not hold the array that was asked for.
	ErrShape = errors.New("does not hold the expected JSON array")
)

// Entries is a file's entries, in order. Each loop over it reads the file again. Its errors name the file.
type Entries = iter.Seq2[json.RawMessage, error]

// Open opens a regular file as UTF-8 text. It converts from UTF-16 if the file has that byte-order mark.
func Open(path string) (io.ReadCloser, error) {
	// Opening a named pipe would wait for its writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(f, unicode.BOMOverride(transform.Nop)), f}, nil
}

// Array yields the elements of the array that is the file's whole content.
func Array(path string) Entries { return entries(path, (*scanner).wholeArray) }

// Field yields the elements of the array under a key of the object that is the file's whole content.
func Field(path, key string) Entries {
	return entries(path, func(s *scanner) error { return s.field(key) })
}

// Lines yields the objects of a JSON Lines file. Lines may end in LF, CRLF or CR, and an indented object may span
// several. A line that is not an object is skipped, and reported in an error at the end.
func Lines(path string) Entries { return entries(path, (*scanner).lines) }

func entries(path string, walk func(*scanner) error) Entries {
	return func(yield func(json.RawMessage, error) bool) {
		f, err := Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		s := newScanner(f, func(entry json.RawMessage) bool { return yield(entry, nil) })
		if err := s.finalError(walk(s)); err != nil {
			yield(nil, fmt.Errorf("%s %w", path, err))
		}
	}
}
