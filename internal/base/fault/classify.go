package fault

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
)

// From converts any error to an *Error that is safe to show to an API caller. Unknown errors become CodeInternal.
func From(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	if errors.Is(err, syscall.ENOSPC) {
		return &Error{Code: CodeUnavailable, Message: "the server's disk is full; try again once its operator has made room"}
	}
	if isTemporary(err) {
		return &Error{Code: CodeUnavailable, Message: "the server cannot reach its database; try again shortly"}
	}
	return &Error{Code: CodeInternal, Message: "internal error"}
}

// Is reports whether a caller would see err with the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// These interfaces match pgx's errors by their methods, so that client programs need not link pgx.
type (
	sqlError interface {
		error
		SQLState() string
	}
	connectionError interface {
		error
		SafeToRetry() bool
	}
)

// isTemporary reports whether err comes from an outage, so that the same call may succeed later.
func isTemporary(err error) bool {
	if e, ok := errors.AsType[sqlError](err); ok {
		// In order: connection failure, rollback (deadlock), insufficient resources, operator intervention, a read-only
		// standby, and the idle-in-transaction timeout.
		for _, class := range []string{"08", "40", "53", "57", "25006", "25P03"} {
			if strings.HasPrefix(e.SQLState(), class) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	_, connection := errors.AsType[connectionError](err)
	return network || lookup || connection || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}
