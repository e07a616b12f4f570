package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	tokenSource = "The runner takes the token from ERRAND_FORGE_TOKEN together with `--forge %s`, or else from git's credential helper"
	// defaultRetryDelay is what GitHub asks for after a rate limit that names no time.
	defaultRetryDelay = time.Minute
	maxErrorBodyBytes = 64 << 10
)

// errEmptyReply is for a success that lacks what it should hold.
var errEmptyReply = temporaryf("the forge sent an empty reply; try again later")

func errorf(format string, args ...any) *Error { return &Error{Message: fmt.Sprintf(format, args...)} }

func temporaryf(format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...), IsTemporary: true}
}

// responseError is a response with a status of 400 or above.
type responseError struct {
	status int
	// message is the forge's explanation, on one short line. It may be empty.
	message string
	// isGitea is whether the body has the link to Gitea's API documentation.
	isGitea bool
	// retryAt is set if the response is a rate limit.
	retryAt time.Time
}

func (e *responseError) Error() string {
	if e.message == "" {
		return fmt.Sprintf("HTTP %d", e.status)
	}
	return fmt.Sprintf("HTTP %d, %.300q", e.status, e.message)
}

func (e *responseError) isTemporary() bool {
	return !e.retryAt.IsZero() || e.status >= http.StatusInternalServerError || e.status == http.StatusRequestTimeout
}

// readResponseError hides the token, which some servers repeat when they refuse it.
func readResponseError(response *http.Response, token string) *responseError {
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBodyBytes)) // The status is enough without a body.
	body := gjson.ParseBytes(data)
	texts := []string{body.Get("message").String()}
	for _, detail := range body.Get("errors").Array() {
		switch {
		case !detail.IsObject():
			texts = append(texts, detail.String())
		case detail.Get("message").Exists():
			texts = append(texts, detail.Get("message").String())
		default:
			texts = append(texts, detail.Get("field").String(), detail.Get("code").String())
		}
	}
	result := &responseError{
		status:  response.StatusCode,
		message: strings.ReplaceAll(strings.Join(strings.Fields(strings.Join(texts, " ")), " "), token, "***"),
		isGitea: strings.HasSuffix(body.Get("url").String(), "/api/swagger"),
	}
	header := response.Header
	isLimited := header.Get("Retry-After") != "" || header.Get("X-Ratelimit-Remaining") == "0" || strings.Contains(result.message, "rate limit")
	if result.status == http.StatusTooManyRequests || result.status == http.StatusForbidden && isLimited {
		result.retryAt = retryTime(header)
	}
	return result
}

// retryTime returns when a rate limit ends, which is always in the future.
func retryTime(header http.Header) time.Time {
	now := time.Now()
	var at time.Time
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		at = now.Add(time.Duration(seconds) * time.Second)
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		at = date
	} else if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		at = time.Unix(reset, 0)
	}
	if !at.After(now) {
		return now.Add(defaultRetryDelay)
	}
	return at
}

// hasStatus is whether err is a response with one of the statuses, and not a rate limit.
func hasStatus(err error, statuses ...int) bool {
	response, ok := errors.AsType[*responseError](err)
	return ok && response.retryAt.IsZero() && slices.Contains(statuses, response.status)
}

// isUnavailable is whether err means that something does not exist, or that the token may not see it.
func isUnavailable(err error) bool {
	return hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
}

// explain turns any error of a call into an *Error that says what to change. action completes "may not", as in "read reviews".
func (c *client) explain(ctx context.Context, action string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if explained, ok := errors.AsType[*Error](err); ok {
		return explained
	}
	if response, ok := errors.AsType[*responseError](err); ok {
		return c.explainResponse(action, response)
	}
	_, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if _, isNotJSON := errors.AsType[*json.SyntaxError](err); isNotJSON || isWrongType {
		// A maintenance page looks the same as a wrong address.
		return temporaryf("%s did not answer as GitHub, Gitea or Forgejo would; if that lasts, check the remote's URL and --forge", c.repo.URL)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // A log's URL holds a signature.
	}
	return temporaryf("cannot reach %s to %s: %v; if that lasts, check the network, the remote's URL and --forge", c.repo.URL, action, err)
}

func (c *client) explainResponse(action string, response *responseError) *Error {
	switch {
	case !response.retryAt.IsZero():
		limit := temporaryf("the token has reached the rate limit of %s; wait until %s, or give the runner another account's token",
			c.repo.URL, response.retryAt.UTC().Format(time.DateTime+" MST"))
		limit.RetryAt = response.retryAt
		return limit
	case response.isTemporary():
		return temporaryf("%s failed to %s (%v); try again later", c.repo.URL, action, response)
	case response.status == http.StatusUnauthorized:
		return errorf("%s refused the token (%v); use a valid access token. "+tokenSource, c.repo.URL, response, c.repo.URL)
	case response.status == http.StatusForbidden:
		return errorf("the token may not %s in %s (%v); its account needs write access, and the token needs %s", action, c.repo, response, c.api.tokenPermissions())
	case response.status == http.StatusNotFound:
		return errorf("cannot %s: the repository %s was not found, or the token has no access to it; check the remote's URL and --forge, and give the token's account write access", action, c.repo)
	default:
		return errorf("%s refused to %s in %s/%s (%v)", c.repo.URL, action, c.repo.Owner, c.repo.Name, response)
	}
}

func nothingToMerge(wanted PullRequest) *Error {
	return errorf("there is nothing to merge: %q has no commits that %q lacks; push a change first, or choose another base", wanted.Branch, wanted.Base)
}
