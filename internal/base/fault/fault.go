// Package fault defines the errors that an API caller may see. Any other error is an internal server error, and its
// text only goes to the log.
package fault

import (
	"fmt"
	"math"
	"time"

	"github.com/errand/errand/internal/base/id"
)

// Code says what kind of error it is. The schema's ErrorCode describes each.
type Code string

// The codes.
const (
	CodeUnauthenticated Code = "UNAUTHENTICATED"
	CodeForbidden       Code = "FORBIDDEN"
	CodeNotFound        Code = "NOT_FOUND"
	CodeInvalidInput    Code = "INVALID_INPUT"
	CodeConflict        Code = "CONFLICT"
	CodeLimitExceeded   Code = "LIMIT_EXCEEDED"
	CodeRateLimited     Code = "RATE_LIMITED"
	CodeCursorExpired   Code = "CURSOR_EXPIRED"
	CodeUnavailable     Code = "UNAVAILABLE"
	CodeInternal        Code = "INTERNAL"
)

// Error says what is wrong and what to do about it.
type Error struct {
	Code Code
	// Field is the argument that is wrong, relative to the input: "title", "steps[2].orderIndex".
	Field   string
	Message string
	// RetryAfter is set with CodeRateLimited: the number of seconds to wait before trying again.
	RetryAfter int

	status int // if not 0, overrides the code's HTTP status
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// New returns an error with the given code. The field may be empty.
func New(code Code, field, format string, args ...any) error {
	return &Error{Code: code, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Invalid reports a malformed field.
func Invalid(field, format string, args ...any) error {
	return New(CodeInvalidInput, field, format, args...)
}

// Limit reports a field that is past a limit on size or number.
func Limit(field, format string, args ...any) error {
	return New(CodeLimitExceeded, field, format, args...)
}

// Throttled reports that the caller is rate limited and must wait. No part of the call has run.
func Throttled(wait time.Duration, format string, args ...any) error {
	seconds := max(1, int(math.Ceil(wait.Seconds())))
	message := fmt.Sprintf("%s; try again in %v", fmt.Sprintf(format, args...), time.Duration(seconds)*time.Second)
	return &Error{Code: CodeRateLimited, Message: message, RetryAfter: seconds}
}

// Conflict reports that the current state does not allow the call.
func Conflict(format string, args ...any) error {
	return New(CodeConflict, "", format, args...)
}

// Forbidden reports that the caller may not make the call.
func Forbidden(format string, args ...any) error {
	return New(CodeForbidden, "", format, args...)
}

// Unauthenticated reports that the caller is not known.
func Unauthenticated(format string, args ...any) error {
	return New(CodeUnauthenticated, "", format, args...)
}

// NotFound reports an id that does not exist or that the caller may not see.
// The two look the same, so that nobody can probe another workspace.
func NotFound(field string, kind id.Kind, missing id.ID) error {
	return New(CodeNotFound, field, "there is no %s %.64q", kind, missing)
}

// Range returns an error if n is outside low to high, inclusive, and otherwise nil.
func Range[N int | int64](field string, n, low, high N) error {
	if n < low || n > high {
		return Invalid(field, "must be from %d to %d, not %d", low, high, n)
	}
	return nil
}

// First returns the first error that is not nil, so that checks read as a list.
func First(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
