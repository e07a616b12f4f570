package engine

import (
	"fmt"

	"github.com/errand/errand/internal/base/id"
)

// State is what has been loaded for a rule, as it was when the task was locked. Rules never modify it.
type State struct {
	// TaskID is the locked task. It is empty while creating a task, and for a session that has none yet.
	TaskID id.ID
	values map[Key]any
}

// Part is one kind of thing that a rule can read: a T for each K. parts.go lists them.
type Part[K comparable, T any] string

// Key names one value in a State.
type Key struct {
	Part string
	Of   any
}

// Key returns the key of the part's value for k.
func (p Part[K, T]) Key(k K) Key { return Key{Part: string(p), Of: k} }

// Set records the part's value for k.
func (p Part[K, T]) Set(s *State, k K, value T) {
	if s.values == nil {
		s.values = map[Key]any{}
	}
	s.values[p.Key(k)] = value
}

// Get returns the part's value for k, and whether that has been loaded.
func (p Part[K, T]) Get(s *State, k K) (value T, loaded bool) {
	value, loaded = s.values[p.Key(k)].(T)
	return value, loaded
}

// NotLoadedError says what to add to the State before the rule is applied again.
type NotLoadedError struct{ Keys []Key }

func (e *NotLoadedError) Error() string { return fmt.Sprint("not loaded: ", e.Keys) }

// read returns a part's stored value, which the caller must not modify. A record that this change created has nothing stored.
func read[K comparable, T any](c *Change, p Part[K, T], k K) T {
	value, loaded := p.Get(c.state, k)
	if !loaded {
		c.need(p.Key(k))
	}
	return value
}

// need abandons the rule unless the keys are loaded. Naming several at once lets them share a round trip.
func (c *Change) need(keys ...Key) {
	var missing []Key
	for _, key := range keys {
		if _, loaded := c.state.values[key]; !loaded && !c.isNewOrNone(key.Of) {
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		panic(&NotLoadedError{Keys: missing}) // Apply recovers it
	}
}

func (c *Change) isNewOrNone(key any) bool {
	recordID, isID := key.(id.ID)
	return isID && (recordID == "" || c.rowsByID[recordID] != nil && c.rowsByID[recordID].Before == nil)
}

// needEach is need for one part of several records.
func needEach[T any](c *Change, p Part[id.ID, T], recordIDs []id.ID) {
	keys := make([]Key, len(recordIDs))
	for i, recordID := range recordIDs {
		keys[i] = p.Key(recordID)
	}
	c.need(keys...)
}
