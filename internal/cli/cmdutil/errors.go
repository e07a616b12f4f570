package cmdutil

import (
	"context"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/client"
)

// UsageError is a command-line mistake that is found while the command runs. The program exits with 2.
type UsageError struct{ error }

// UsageErrorf formats a UsageError.
func UsageErrorf(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// ErrReported means that the command has already printed its failure. The program exits with 1 and prints nothing more.
var ErrReported = errors.New("failed")

// ErrorMessage returns an error's text, with advice added for the errors that any command can run into.
func ErrorMessage(err error) string {
	_, fromClient := err.(*client.Error) //nolint:errorlint // A wrapped error already has its own advice.
	switch {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case fromClient && client.NeverSent(err):
		return err.Error() + `; start it with "errand up", or pass its --url`
	case fromClient && client.Is(err, client.Unauthenticated):
		return err.Error() + "; check --token or ERRAND_TOKEN"
	}
	return err.Error()
}
