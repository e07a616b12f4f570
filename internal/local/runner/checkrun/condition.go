package checkrun

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/checks"
)

// ErrNotMet means that a condition said no.
var ErrNotMet = errors.New("the condition said no")

// NewCondition returns a driver for a condition, which reads input. The summary of its run is the end of its standard output.
func NewCondition(condition checks.Check, input string) (*Driver, error) {
	d, err := New(condition)
	d.isCondition, d.input = true, input
	return d, err
}

// answerOf turns the result of a condition's command into its answer. Many programs exit with 1 when they crash, and such
// a condition must not skip every run unseen. So 1 means no only if standard error is empty.
func answerOf(result error, stderr string) error {
	exit, exited := errors.AsType[*proctree.ExitError](result)
	if !exited || !errors.Is(result, ErrFailed) {
		return result
	}
	if exit.Status == 1 && text.Blank(stderr) {
		return ErrNotMet
	}
	return fmt.Errorf("it %w. To say no, it must exit with 1 and print nothing to standard error. It printed there:\n%s", exit, cmp.Or(text.Tail(stderr, maxQuotedStderr), "(nothing)"))
}

const maxQuotedStderr = 4 << 10
