package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
)

// Code is an error's extensions.code.
type Code = fault.Code

// The codes of the schema's ErrorCode.
const (
	Unauthenticated = fault.CodeUnauthenticated
	Forbidden       = fault.CodeForbidden
	NotFound        = fault.CodeNotFound
	InvalidInput    = fault.CodeInvalidInput
	Conflict        = fault.CodeConflict
	LimitExceeded   = fault.CodeLimitExceeded
	RateLimited     = fault.CodeRateLimited
	CursorExpired   = fault.CodeCursorExpired
	Unavailable     = fault.CodeUnavailable
	Internal        = fault.CodeInternal
)

// Foreign is the code of an error for a reply that did not come from Errand.
const Foreign Code = ""

// Error is a call that failed. A server that cannot be reached gives the code [Unavailable].
type Error struct {
	Code      Code
	Field     string // the argument or input field at fault, if any
	RequestID string // identifies an [Internal] error in the server's log
	Message   string
	// RetryAfter is how long a call that is [RateLimited] should wait, if the server said.
	RetryAfter time.Duration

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

// Passing reports whether err is temporary: the server is unreachable or rate limiting, so the same call may succeed
// later.
func Passing(err error) bool { return Is(err, Unavailable, RateLimited) }

// NeverSent reports whether err means that no connection was made, so that the call had no effect.
func NeverSent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// Unreachable wraps a network error in an [*Error] with the code [Unavailable]. An error from a local file is returned
// as it is.
func Unreachable(server string, err error) error {
	if local, ok := errors.AsType[*fileError](err); ok {
		return local.error
	}
	err = withoutURL(err)
	reason := err
	if op, ok := errors.AsType[*net.OpError](reason); ok {
		reason = op.Err
	}
	return &Error{Code: Unavailable, Message: fmt.Sprintf("cannot reach the server at %s (%v)", server, reason), cause: err}
}

// withoutURL removes the URL from an error, since the URL may contain a signature.
func withoutURL(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return u.Err
	}
	return err
}

// fileError wraps an error from a local file during a transfer, which is not worth retrying.
type fileError struct{ error }

// TryLater returns a temporary error if the response's status is 408, 429 or 5xx, and otherwise nil.
func TryLater(server string, res *http.Response) error {
	switch {
	case res.StatusCode == http.StatusTooManyRequests:
		return &Error{Code: RateLimited, Message: fmt.Sprintf("the server at %s is getting too many requests (HTTP %s)", server, res.Status), RetryAfter: retryAfterOf(res)}
	case res.StatusCode >= http.StatusInternalServerError || res.StatusCode == http.StatusRequestTimeout:
		return Unreachable(server, fmt.Errorf("HTTP %s", res.Status))
	}
	return nil
}

// retryAfterOf parses a Retry-After header in seconds. It ignores the date form, which only proxies send, so the normal
// backoff applies to that.
func retryAfterOf(res *http.Response) time.Duration {
	seconds, _ := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 32)
	return retryAfter(float64(seconds))
}

// maxRetryAfter caps Retry-After. Retrying too early only costs one rejected call, while retrying too late may let a
// lease expire.
const maxRetryAfter = 30 * time.Second

func retryAfter(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), maxRetryAfter.Seconds()) * float64(time.Second))
}
