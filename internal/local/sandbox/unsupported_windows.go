package sandbox

import (
	"errors"
	"os"

	"github.com/errand/errand/internal/local/agent/proctree"
)

func backends(environment, Level) []backend { return []backend{unsupported{}} }

// unsupported fails every probe, so that the operator is told why programs are unconfined.
type unsupported struct{}

func (unsupported) name() string { return "" }

func (unsupported) checkConfig(Config) error { return nil }

func (unsupported) explain(error) (problem, fix string) {
	return "Errand has no sandbox for Windows", "run it in WSL 2"
}

func (unsupported) enforce(*Box) (func(proctree.Command) proctree.Command, error) {
	return nil, errors.ErrUnsupported
}

func executableInSandbox() (string, error) { return os.Executable() }

func readsEnvironment(int) bool { return true }
