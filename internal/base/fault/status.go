package fault

import (
	"cmp"
	"io"
	"net/http"
	"strconv"
)

// HTTPStatus returns the HTTP status for a code, for endpoints whose clients only look at the status.
func (c Code) HTTPStatus() int {
	switch c {
	case CodeInvalidInput:
		return http.StatusBadRequest
	case CodeUnauthenticated:
		return http.StatusUnauthorized
	case CodeForbidden:
		return http.StatusForbidden
	case CodeNotFound:
		return http.StatusNotFound
	case CodeConflict:
		return http.StatusConflict
	case CodeCursorExpired:
		return http.StatusGone
	case CodeLimitExceeded:
		return http.StatusRequestEntityTooLarge
	case CodeRateLimited:
		return http.StatusTooManyRequests
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	case CodeInternal:
	}
	return http.StatusInternalServerError
}

// WithStatus overrides an error's HTTP status with one that is more specific than its code's default.
func WithStatus(status int, err error) error {
	coded := *From(err)
	coded.status = status
	return &coded
}

// HTTPStatus returns the status of a response that holds only this error.
func (e *Error) HTTPStatus() int { return cmp.Or(e.status, e.Code.HTTPStatus()) }

// SetHeaders adds the headers that go with the error's status.
func (e *Error) SetHeaders(header http.Header) {
	if e.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(e.RetryAfter))
	}
	if e.Code == CodeUnauthenticated {
		header.Set("WWW-Authenticate", `Bearer realm="errand"`)
	}
}

// Write answers a request with the error, as plain text.
func (e *Error) Write(w http.ResponseWriter) {
	e.SetHeaders(w.Header())
	message := e.Error() + "\n"
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(message)))
	w.WriteHeader(e.HTTPStatus())
	_, _ = io.WriteString(w, message)
}
