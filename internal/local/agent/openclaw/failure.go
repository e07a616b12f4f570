package openclaw

import (
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// The codes of failures that an operator can fix.
const (
	codeUnreachable  = "GATEWAY_UNREACHABLE"
	codeUnauthorized = "GATEWAY_UNAUTHORIZED"
	codeNotPaired    = "DEVICE_NOT_PAIRED"
	codeUnknownAgent = "UNKNOWN_AGENT"
)

const versionAdvice = "Errand is tested with OpenClaw 2026.9.6"

var errStopped = &agent.Error{Message: "OpenClaw was stopped"}

// gatewayError is an error reply from the gateway.
type gatewayError struct {
	method  string
	Code    string `json:"code"`
	Message string `json:"message"`
	Details struct {
		Code      string `json:"code"`
		RequestID string `json:"requestId"`
	} `json:"details"`
}

func (r *gatewayError) Error() string {
	return fmt.Sprintf("OpenClaw refused %s: %s", r.method, text.SanitizeLine(r.Message))
}

// isTransient reports whether the gateway is only starting, stopping or busy.
func (r *gatewayError) isTransient() bool { return r.Code == "UNAVAILABLE" }

// isTransientError reports whether repeating the call may succeed, as after a broken connection.
func isTransientError(err error) bool {
	if r, ok := errors.AsType[*gatewayError](err); ok {
		return r.isTransient()
	}
	if failure, ok := errors.AsType[*agent.Error](err); ok {
		return failure.Code == codeUnreachable
	}
	return err != nil
}

func failureOf(err error) error {
	if _, ok := errors.AsType[*agent.Error](err); ok || err == nil {
		return err
	}
	if r, ok := errors.AsType[*gatewayError](err); ok {
		return &agent.Error{Message: r.Error(), Retryable: r.isTransient()}
	}
	return &agent.Error{Code: codeUnreachable, Retryable: true, Message: "lost OpenClaw's gateway: " + err.Error()}
}

// haltError tells a person which session they must stop themselves.
func (s *session) haltError(cause error) error {
	return &agent.Error{Message: fmt.Sprintf(
		"OpenClaw may still be working, since Errand could not halt it (%v). Stop the session `%s` there.", cause, s.key)}
}

// connectError explains a failed connection, and says what to fix.
func (d *Driver) connectError(err error) error {
	gateway := "OpenClaw's gateway at " + d.address
	r, ok := errors.AsType[*gatewayError](err)
	if !ok || r.isTransient() {
		return &agent.Error{Code: codeUnreachable, Retryable: true, Message: fmt.Sprintf(
			`cannot reach %s: %v; start it with "openclaw gateway", or correct --openclaw-url`, gateway, err)}
	}
	switch code, detail := r.Details.Code, text.SanitizeLine(r.Message); {
	case code == "PAIRING_REQUIRED" || r.Code == "NOT_PAIRED":
		return &agent.Error{Code: codeNotPaired, Message: fmt.Sprintf(
			`%s has not approved this runner as a device; on its machine, run "openclaw devices approve %s"`,
			gateway, requestOrLatest(r.Details.RequestID))}
	case code == "AUTH_RATE_LIMITED":
		return &agent.Error{Code: codeUnauthorized, Retryable: true, Message: gateway +
			" has seen too many wrong secrets from this machine; check ERRAND_OPENCLAW_TOKEN, and wait some minutes"}
	case strings.HasPrefix(code, "AUTH_"):
		cause := "did not accept the runner's secret (" + text.SanitizeLine(code) + ")"
		if d.cfg.Token == "" {
			cause = "wants a secret, and the runner has none"
		}
		return &agent.Error{Code: codeUnauthorized, Message: fmt.Sprintf(
			"%s %s; set ERRAND_OPENCLAW_TOKEN or --openclaw-token to its gateway.auth.token, or its password", gateway, cause)}
	default:
		return &agent.Error{Message: fmt.Sprintf("%s refused the connection: %s; %s", gateway, detail, versionAdvice)}
	}
}

// requestOrLatest returns id only if it is well formed, because it goes into a command that a person will copy.
func requestOrLatest(id string) string {
	if id == "" || strings.Trim(id, "0123456789abcdef-") != "" {
		return "--latest"
	}
	return id
}
