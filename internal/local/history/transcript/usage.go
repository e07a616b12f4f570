package transcript

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/history"
)

// maxTokens keeps sums from overflowing.
const maxTokens = 1 << 32

// count is a number of tokens, however a tool that saved the file spelled it: 100, 100.0 or "100".
type count int64

func (c *count) UnmarshalJSON(data []byte) error {
	*c = count(min(max(gjson.ParseBytes(data).Int(), 0), maxTokens))
	return nil
}

type tokens struct {
	Input      count `json:"input_tokens"`
	Output     count `json:"output_tokens"`
	CacheRead  count `json:"cache_read_input_tokens"`
	CacheWrite count `json:"cache_creation_input_tokens"`
}

// usageByReply holds the usage of each of the model's replies, by its id. A reply has a row for each of its blocks, and
// each repeats the usage so far.
type usageByReply map[string]reply

type reply struct {
	tokens
	turn int
	time time.Time
}

func (m usageByReply) add(r *row, turn int) {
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
	sum.Input += int64(t.Input)
	sum.Output += int64(t.Output)
	sum.CacheRead += int64(t.CacheRead)
	sum.CacheWrite += int64(t.CacheWrite)
}
