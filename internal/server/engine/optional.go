package engine

import "time"

// A stored time that is absent is nil, and a computed one is zero.

func timeOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}

func timeOrNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func (c *Change) timeOrNow(t *time.Time) time.Time {
	if t == nil {
		return c.Now
	}
	return *t
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// isDue reports whether a time has come. The zero time never does.
func (c *Change) isDue(t time.Time) bool { return !t.IsZero() && !c.Now.Before(t) }

// equalValues reports whether two pointers are both nil, or point to equal values.
func equalValues[T comparable](a, b *T) bool {
	return a == b || a != nil && b != nil && *a == *b
}
