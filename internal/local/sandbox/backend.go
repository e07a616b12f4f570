package sandbox

import (
	"github.com/errand/errand/internal/local/agent/proctree"
)

// backend is a way to enforce a view on this operating system.
type backend interface {
	name() string
	// enforce prepares a box that already has its view and, at the level Full, its network. It may change the box's
	// environment, and returns the function that confines a command.
	enforce(b *Box) (confine func(proctree.Command) proctree.Command, err error)
	// checkConfig returns an error if the backend cannot confine programs in this configuration without breaking them.
	checkConfig(cfg Config) error
	// explain describes a failure of the backend for the operator, and how to fix it.
	explain(err error) (problem, fix string)
}
