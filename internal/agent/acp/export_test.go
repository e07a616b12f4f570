package acp

import "github.com/jonboulle/clockwork"

// SetClock replaces the clock that bounds the wait for an agent's start.
func (d *Driver) SetClock(clock clockwork.Clock) { d.clock = clock }
