package transcript

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"github.com/errand/errand/internal/local/history/jsonfile"
)

// row is one line of a transcript. Those with a UUID form a tree; the rest are notes about the conversation.
type row struct {
	Type, Subtype                       string
	UUID, ParentUUID, LogicalParentUUID string
	SessionID, Cwd, Timestamp           string

	IsSidechain, IsMeta, IsCompactSummary bool
	PromptSource                          string

	CustomTitle, AITitle string
	// Summary describes the conversation that ends at LeafUUID, which may be in another file.
	Summary, LeafUUID string

	Message struct {
		ID      string
		Content content
		Usage   tokens
	}
	Attachment struct {
		Type, CommandMode string
		Prompt            content
	}
}

// content is a list of blocks, or a string that stands for one text block.
type content []block

type block struct {
	Type, Text, Thinking string
	ID, Name             string
	Input                json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	// Content is decoded on demand, which keeps deep nesting from costing quadratic time.
	Content json.RawMessage
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text", Text: decode[string](data)}}
	} else {
		*c = decode[[]block](data)
	}
	return nil
}

// text names the blocks that are not text, as in "[image]".
func (c content) text() string {
	parts := make([]string, len(c))
	for i, b := range c {
		if parts[i] = b.Text; b.Type != "text" {
			parts[i] = "[" + b.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}

// decode ignores a field of an unexpected type, because kinds of rows change between versions and reuse each other's field names.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// time returns the row's timestamp, or zero if it has none.
func (r *row) time() time.Time {
	at, err := time.Parse(time.RFC3339Nano, r.Timestamp)
	if err != nil {
		at, _ = time.Parse("2006-01-02T15:04:05Z0700", r.Timestamp)
	}
	return at
}

// rows yields a file's rows, each once: a compaction writes some of them again. An error comes last, with an empty row.
func rows(ctx context.Context, path string) iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		seen := map[string]bool{}
		for data, err := range jsonfile.Lines(path) {
			if ctx.Err() != nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(&row{}, err)
				return
			}
			r := decode[row](data)
			if r.UUID != "" && seen[r.UUID] {
				continue
			}
			if seen[r.UUID] = true; !yield(&r, nil) {
				return
			}
		}
	}
}
