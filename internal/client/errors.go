package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Code is an error's extensions.code.
type Code string

// The codes of the schema's ErrorCode.
const (
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	NotFound        Code = "NOT_FOUND"
	InvalidInput    Code = "INVALID_INPUT"
	Conflict        Code = "CONFLICT"
	LimitExceeded   Code = "LIMIT_EXCEEDED"
	CursorExpired   Code = "CURSOR_EXPIRED"
	Unavailable     Code = "UNAVAILABLE"
	Internal        Code = "INTERNAL"
)

// Foreign is the code of a reply that was not Errand's.
const Foreign Code = ""

// Error is a call that failed. A server that cannot be reached gives the code [Unavailable].
type Error struct {
	Code      Code
	Field     string // the argument or input field at fault, if any
	RequestID string // finds an [Internal] error in the server's log
	Message   string

	cause error // the network's error, if that is what went wrong
}

func (e *Error) Error() string {
	if e.RequestID != "" && !strings.Contains(e.Message, e.RequestID) {
		return fmt.Sprintf("%s (request %s)", e.Message, e.RequestID)
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.cause }

// Is reports whether err is an [*Error] with one of the codes.
func Is(err error, codes ...Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// NeverSent reports whether err means that no connection was made, so that the call had no effect.
func NeverSent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// unreachable describes a failure on the way to the server at a URL, or back.
func unreachable(server string, err error) error {
	if local, ok := errors.AsType[*fileError](err); ok {
		return local.error
	}
	reason := err
	if u, ok := errors.AsType[*url.Error](reason); ok {
		reason = u.Err
	}
	if op, ok := errors.AsType[*net.OpError](reason); ok {
		reason = op.Err
	}
	return &Error{Code: Unavailable, Message: fmt.Sprintf("cannot reach the server at %s (%v)", server, reason), cause: err}
}

// fileError marks a failure of a local file during a transfer, which no retry would mend.
type fileError struct{ error }

// passingStatus reports whether an HTTP status says to try again later.
func passingStatus(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}
