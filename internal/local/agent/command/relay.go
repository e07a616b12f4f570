package command

import (
	"bytes"
	"io"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
)

const (
	// maxPiece is the most output in one message.
	maxPiece = 64 << 10
	// gatherTime lets lines that are written together share a message.
	gatherTime = 3 * time.Millisecond
	// lineWait is how long half a line waits for its end, so that a progress display is still seen.
	lineWait = 500 * time.Millisecond
)

// relay copies r's text to emit in pieces, using bounded memory. A piece ends at a line break where possible, and never
// inside a character. Occasional output is sent at once, and continuous output a few times a second. relay masks
// secrets itself, because a secret may span two pieces.
func relay(r io.Reader, masker *secret.Masker, emit func(string)) {
	chunks := make(chan []byte)
	go readChunks(r, chunks)

	stream := masker.NewStream()
	emitAll := func(masked string) {
		// Text that the masker held back can make a piece too long.
		for rest := []byte(masked); len(rest) > 0; {
			n := len(rest)
			if n > maxPiece {
				n = bestCut(rest[:maxPiece])
			}
			emit(string(rest[:n]))
			rest = rest[n:]
		}
	}
	var pending []byte
	send := func(n int) {
		if n > 0 {
			emitAll(stream.Next(text.Sanitize(string(pending[:n]))))
			pending = pending[n:]
		}
	}
	pace := rate.NewLimiter(5, 20)
	var linesDue, restDue <-chan time.Time
	for {
		select {
		case chunk, open := <-chunks:
			if !open {
				send(len(pending))
				emitAll(stream.End())
				return
			}
			pending = append(pending, chunk...)
			for len(pending) >= maxPiece {
				send(bestCut(pending[:maxPiece]))
			}
			if linesDue == nil && wholeLines(pending) > 0 {
				linesDue, restDue = time.After(max(gatherTime, pace.Reserve().Delay())), nil
			}
		case <-linesDue:
			linesDue = nil
			send(wholeLines(pending))
		case <-restDue:
			restDue = nil
			send(wholeCharacters(pending))
		}
		if linesDue == nil && restDue == nil && wholeCharacters(pending) > 0 {
			restDue = time.After(lineWait)
		}
	}
}

func readChunks(r io.Reader, chunks chan<- []byte) {
	defer close(chunks)
	buffer := make([]byte, maxPiece)
	for {
		n, err := r.Read(buffer)
		if n > 0 {
			chunks <- bytes.Clone(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

func bestCut(b []byte) int {
	if n := wholeLines(b); n > 0 {
		return n
	}
	return wholeCharacters(b)
}

// wholeLines is the length of b without its unfinished last line.
func wholeLines(b []byte) int { return bytes.LastIndexByte(b, '\n') + 1 }

// wholeCharacters is the length of b without its unfinished last character.
func wholeCharacters(b []byte) int {
	for i := len(b) - 1; i >= 0 && i > len(b)-utf8.UTFMax; i-- {
		if utf8.RuneStart(b[i]) && !utf8.FullRune(b[i:]) {
			return i
		}
	}
	return len(b)
}
