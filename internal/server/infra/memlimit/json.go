package memlimit

import (
	"context"
	"io"
)

const (
	// A request's text is in memory four times: as received, in the decoder, decoded, and in the statement that stores
	// it.
	copies = 4
	// valueCost is the bytes that a value occupies once it is decoded and coerced, however short its text.
	valueCost = 200
)

// JSON wraps a reader of a request's JSON. As the bytes arrive, it charges the memory that decoding them will need.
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
