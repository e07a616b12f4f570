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

// fingerprint identifies a subtask's prompt and the messages that have been sent for it.
type fingerprint struct {
	prompt, messages string // digests
	count            int
	// complete is whether the server has no further messages for the subtask.
	complete bool
}

const fingerprintFormat = "1 %s %s %d %t"

// fingerprintOf parses a stored subtask's fingerprint. It is zero unless messages have been sent.
func fingerprintOf(stored client.ImportedSubtask) (m fingerprint) {
	if _, err := fmt.Sscanf(text.Of(stored.ImportFingerprint), fingerprintFormat, &m.prompt, &m.messages, &m.count, &m.complete); err != nil {
		return fingerprint{}
	}
	return m
}

func (m fingerprint) String() string {
	return fmt.Sprintf(fingerprintFormat, m.prompt, m.messages, m.count, m.complete)
}

func promptDigest(subtask history.Subtask) string {
	return digest(fmt.Sprint(subtask.Time.UnixMicro(), " ", subtask.Prompt))
}

// messageHasher computes a subtask's fingerprint from a stream of messages.
type messageHasher struct {
	prompt string
	hash   hash.Hash
	count  int
}

func newMessageHasher(subtask history.Subtask) *messageHasher {
	return &messageHasher{prompt: promptDigest(subtask), hash: sha256.New()}
}

func (t *messageHasher) add(m history.Message) {
	t.count++
	_, _ = fmt.Fprintln(t.hash, m.Kind, len(m.Body), len(m.Data))
	_, _ = io.WriteString(t.hash, m.Body)
	_, _ = t.hash.Write(m.Data)
}

func (t *messageHasher) fingerprint(complete bool) fingerprint {
	return fingerprint{t.prompt, fmt.Sprintf("%x", t.hash.Sum(nil)[:12]), t.count, complete}
}
