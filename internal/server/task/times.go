package task

import "time"

// A stored time that is absent is nil, and a computed one is zero.

func orNever(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}

func unlessNever(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (c *change) passed(due time.Time) bool { return !due.IsZero() && !c.Now.Before(due) }

func (c *change) orNow(t *time.Time) time.Time {
	if t == nil {
		return c.Now
	}
	return *t
}
