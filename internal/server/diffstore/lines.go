package diffstore

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/errand/errand/internal/base/fault"
)

// maxHeaderLine has room for two paths of maxPath bytes that are all escaped.
const maxHeaderLine = 64 << 10

// lines reads a patch line by line, and keeps only the start of a long one.
// The first error ends the input, so that a parser need not check after each step.
type lines struct {
	r     *bufio.Reader
	field string

	line   []byte // the current one, without its line feed
	long   bool   // whether line was truncated
	number int
	offset int64 // where it starts
	end    int64 // where the next one starts
	done   bool
	err    error
}

func newLines(field string, r io.Reader) *lines {
	l := &lines{r: bufio.NewReaderSize(r, maxHeaderLine), field: field}
	l.next()
	return l
}

func (l *lines) next() {
	if l.done {
		return
	}
	chunk, err := l.r.ReadSlice('\n')
	l.line, l.long = append(l.line[:0], bytes.TrimSuffix(chunk, []byte("\n"))...), false
	l.number, l.offset, l.end = l.number+1, l.end, l.end+int64(len(chunk))
	for errors.Is(err, bufio.ErrBufferFull) {
		chunk, err = l.r.ReadSlice('\n')
		l.long, l.end = true, l.end+int64(len(chunk))
	}
	switch {
	case err == nil:
	case err != io.EOF:
		l.stop(err)
	case l.end > l.offset:
		l.refuse("has no line feed at its end")
	default:
		l.stop(nil)
	}
}

// at reports whether the current line starts with prefix.
func (l *lines) at(prefix string) bool {
	return !l.done && len(l.line) >= len(prefix) && string(l.line[:len(prefix)]) == prefix
}

// take consumes the current line if it starts with prefix, and returns the rest of it.
func (l *lines) take(prefix string) (rest string, ok bool) {
	if !l.at(prefix) {
		return "", false
	}
	if l.long {
		l.refuse("is too long for a header")
		return "", false
	}
	rest = string(l.line[len(prefix):])
	l.next()
	return rest, true
}

// skip is take for a line whose rest does not matter.
func (l *lines) skip(prefix string) bool {
	ok := l.at(prefix)
	if ok {
		l.next()
	}
	return ok
}

func (l *lines) stop(err error) {
	l.done, l.line = true, nil
	if l.err == nil {
		l.err = err
	}
}

// expect fails the parse, because the current line or the end of the input is not what must come next.
func (l *lines) expect(what string) {
	if l.done {
		l.refuse("is missing, and should be " + what)
	} else {
		l.refuse(fmt.Sprintf("is %.40q, and should be %s", l.line, what))
	}
}

func (l *lines) refuse(problem string) { l.refuseLine(l.number, problem) }

func (l *lines) refuseLine(number int, problem string) {
	l.stop(fault.Invalid(l.field, "is not a git patch: line %d %s; send all that `git diff --binary --no-color` prints, unchanged", number, problem))
}
