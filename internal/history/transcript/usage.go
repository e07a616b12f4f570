package transcript

import (
	"cmp"
	"time"

	"github.com/errand/errand/internal/history"
)

// mostTokens keeps sums from overflowing.
const mostTokens = 1 << 32

type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// meter holds the usage of each of the model's replies, by its id. A reply has a row for each of its blocks, and
// each repeats the usage so far.
type meter map[string]reply

type reply struct {
	tokens
	turn int
	time time.Time
}

func (m meter) add(r *row, turn int) {
	if r.Type != "assistant" {
		return
	}
	id := cmp.Or(r.Message.ID, r.UUID)
	known, ok := m[id]
	if !ok {
		known = reply{turn: turn, time: r.time()}
	}
	if r.Message.Usage.Output >= known.Output {
		known.tokens = r.Message.Usage
	}
	m[id] = known
}

func (t tokens) addTo(sum *history.Usage) {
	sane := func(n int64) int64 { return min(max(n, 0), mostTokens) }
	sum.Input += sane(t.Input)
	sum.Output += sane(t.Output)
	sum.CacheRead += sane(t.CacheRead)
	sum.CacheWrite += sane(t.CacheWrite)
}
