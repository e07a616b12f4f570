package importer

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// mark is a subtask's fingerprint: which prompt it is, and which messages have been sent for it.
type mark struct {
	prompt, messages string // digests
	count            int
	// whole is whether the server holds no further ones.
	whole bool
}

const markFormat = "1 %s %s %d %t"

// markOf returns the zero mark unless messages have been sent.
func markOf(stored client.ImportedSubtask) (m mark) {
	if _, err := fmt.Sscanf(text.Of(stored.ImportFingerprint), markFormat, &m.prompt, &m.messages, &m.count, &m.whole); err != nil {
		return mark{}
	}
	return m
}

func (m mark) String() string { return fmt.Sprintf(markFormat, m.prompt, m.messages, m.count, m.whole) }

func promptDigest(subtask history.Subtask) string {
	return digest(fmt.Sprint(subtask.Time.UnixMicro(), " ", subtask.Prompt))
}

// tally digests a subtask's messages as they pass.
type tally struct {
	prompt string
	hash   hash.Hash
	count  int
}

func newTally(subtask history.Subtask) *tally {
	return &tally{prompt: promptDigest(subtask), hash: sha256.New()}
}

func (t *tally) add(m history.Message) {
	t.count++
	_, _ = fmt.Fprintln(t.hash, m.Kind, len(m.Body), len(m.Data))
	_, _ = io.WriteString(t.hash, m.Body)
	_, _ = t.hash.Write(m.Data)
}

func (t *tally) mark(whole bool) mark {
	return mark{t.prompt, fmt.Sprintf("%x", t.hash.Sum(nil)[:12]), t.count, whole}
}
