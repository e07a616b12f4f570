package engine

import (
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

const maxKeyBytes = 500

// IdempotencyKey is a caller's key for one operation. The use case holds a lock from the
// lookup to the commit, so a repeat that races with the first call waits and then finds its result.
type IdempotencyKey struct {
	// Scope names the operation, the caller and the target. It is stored, so its format never changes.
	Scope string
	// Key is empty if the caller gave none.
	Key string
}

// KeyResult is the id of what a key produced.
type KeyResult struct {
	IdempotencyKey
	ResultID id.ID
}

func newKey(key, operation string, scope ...id.ID) IdempotencyKey {
	words := []string{operation}
	for _, part := range scope {
		words = append(words, string(part))
	}
	return IdempotencyKey{Scope: strings.Join(words, " "), Key: key}
}

// CreateKey returns an actor's key for creating a task.
func CreateKey(actorID id.ID, key string) IdempotencyKey { return newKey(key, "create", actorID) }

// ClaimKey returns a bot's key for a claim.
func ClaimKey(botID id.ID, key string) IdempotencyKey { return newKey(key, "claim", botID) }

func (c *Change) executionKey(e *Execution, operation, key string) IdempotencyKey {
	return newKey(key, operation, e.ID, c.Actor.ID, e.TaskID)
}

func (c *Change) sessionKey(s *Session, operation, key string) IdempotencyKey {
	return newKey(key, operation, c.Actor.ID, s.ID)
}

// Check refuses a key that cannot be stored.
func (k IdempotencyKey) Check() error {
	if len(k.Key) > maxKeyBytes {
		return fault.Limit("idempotencyKey", "may have at most %d bytes; a UUID will do", maxKeyBytes)
	}
	return text.CheckBody("idempotencyKey", k.Key)
}

// earlierResult returns what a key produced before, or "".
func (c *Change) earlierResult(key IdempotencyKey) (id.ID, error) {
	if err := key.Check(); err != nil || key.Key == "" {
		return "", err
	}
	return read(c, KeyResults, key), nil
}

func (c *Change) saveResult(key IdempotencyKey, result id.ID) {
	if key.Key != "" {
		c.effects.Keys = append(c.effects.Keys, KeyResult{IdempotencyKey: key, ResultID: result})
	}
}

// once calls do, unless the key was used before, and returns the id of the first result. Without a key it always calls do.
func (c *Change) once(key IdempotencyKey, do func() (id.ID, error)) (id.ID, error) {
	if earlier, err := c.earlierResult(key); err != nil || earlier != "" {
		return earlier, err
	}
	result, err := do()
	if err != nil {
		return "", err
	}
	c.saveResult(key, result)
	return result, nil
}
