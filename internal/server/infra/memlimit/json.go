package memlimit

import (
	"context"
	"io"
)

const (
	// A request's text is held as it came, by its decoder, decoded, and in the statement that stores it.
	copies = 4
	// valueCost is what a value takes once it is decoded and coerced, however short its text.
	valueCost = 200
)

// JSON returns a reader of a request's JSON that spends what its decoding will take, as it arrives.
func JSON(ctx context.Context, source io.Reader) io.Reader {
	return &jsonReader{ctx: ctx, source: source}
}

type jsonReader struct {
	ctx             context.Context
	source          io.Reader
	quoted, escaped bool
}

func (r *jsonReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	cost := n * copies
	for _, b := range p[:n] {
		switch {
		case r.escaped:
			r.escaped = false
		case b == '"':
			r.quoted = !r.quoted
		case r.quoted:
			r.escaped = b == '\\'
		case b == '{' || b == '[' || b == ',':
			cost += valueCost
		}
	}
	if refusal := Spend(r.ctx, cost); refusal != nil {
		return 0, refusal
	}
	return n, err
}
