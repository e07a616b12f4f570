package cmdutil

import (
	"context"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/client"
)

// UsageError is a mistake on the command line that only the command itself can notice.
type UsageError struct{ error }

func UsageErrorf(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// ErrReported is a failure that the command has already put on the terminal.
var ErrReported = errors.New("failed")

// ErrorMessage adds the mend to errors that any command can meet.
func ErrorMessage(err error) string {
	_, fromClient := err.(*client.Error) //nolint:errorlint // An error that was wrapped has been given its own mend.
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
