package safehttp

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/errand/errand/internal/base/text"
)

// Timeout is how long a receiver has to answer.
const Timeout = 30 * time.Second

var errTimeout = errors.New("timeout")

// Client posts JSON. It follows no redirect and uses no proxy, because either would bypass its guard.
type Client struct {
	Guard

	transport *http.Transport
	clock     clockwork.Clock
}

// NewClient returns a client that goes where the guard allows.
func NewClient(guard Guard, clock clockwork.Clock) *Client {
	return &Client{Guard: guard, clock: clock, transport: &http.Transport{
		DialContext: guard.dial, ForceAttemptHTTP2: true, DisableCompression: true,
		TLSHandshakeTimeout: dialTimeout, MaxIdleConns: 100, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
	}}
}

// Close closes idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Failure is why a request was not answered with a 2xx.
type Failure struct {
	// Status is 0 if there was no answer.
	Status int
	// Reason says what happened and what to change. It never holds the URL's path or query.
	Reason string
	// Retryable is whether the same request may succeed later with nothing changed.
	Retryable bool
	// MayHaveArrived is whether the whole request was sent, and no answer came.
	MayHaveArrived bool
	// RetryAfter is the delay that the receiver asked for.
	RetryAfter time.Duration
}

// Post sends a body, and returns nil if the receiver accepted it. A failure never includes any of the secrets.
func (c *Client) Post(ctx context.Context, to string, header http.Header, body []byte, secrets ...string) *Failure {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer c.clock.AfterFunc(Timeout, func() { cancel(errTimeout) }).Stop()

	var wasSent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) { wasSent.Store(info.Err == nil) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to, bytes.NewReader(body))
	if err != nil {
		return &Failure{Reason: "the URL cannot be read; set it again"}
	}
	request.GetBody = nil // or the transport would retry by itself, with no attempt recorded
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Errand")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		failure := unanswered(request.URL, errors.Join(err, context.Cause(ctx)), err)
		failure.MayHaveArrived = wasSent.Load()
		return failure
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil // without waiting for a body, which may never end
	}
	return c.refused(request.URL, response, quote(response.Body, request.URL, secrets))
}

// Stream returns the body of a GET, which lasts until it is closed or ctx ends. An error never holds the URL's path or query.
func (c *Client) Stream(ctx context.Context, from string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, nil)
	if err != nil {
		return nil, errors.New("the URL cannot be read; set it again")
	}
	request.Header.Set("User-Agent", "Errand")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, errors.New(unanswered(request.URL, err, err).Reason)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, errors.New(c.refused(request.URL, response, "").Reason)
	}
	return response.Body, nil
}

func unanswered(to *url.URL, causes, err error) *Failure {
	if blocked, ok := errors.AsType[blockedError](causes); ok {
		return &Failure{Reason: blocked.Error()}
	}
	var (
		lookup      *net.DNSError
		certificate *tls.CertificateVerificationError
		reason      = fmt.Sprintf("cannot be reached (%s); check the URL, and that it is running", text.SanitizeLine(err.Error()))
	)
	switch {
	case errors.Is(causes, errTimeout):
		reason = fmt.Sprintf("did not answer within %.0f seconds; it must answer first, and work afterwards", Timeout.Seconds())
	case errors.Is(causes, syscall.ECONNREFUSED):
		reason = "refused the connection; check the URL's port, and that it is running"
	case errors.As(causes, &lookup):
		reason = "is a name that cannot be looked up; check the URL"
	case errors.As(causes, &certificate):
		reason = fmt.Sprintf("has a certificate that is not trusted (%s); renew it, or name its issuer in SSL_CERT_FILE", text.SanitizeLine(certificate.Err.Error()))
	}
	return &Failure{Reason: to.Host + " " + reason, Retryable: true}
}

func (c *Client) refused(to *url.URL, response *http.Response, said string) *Failure {
	status := response.StatusCode
	f := &Failure{
		Status: status, Reason: strings.TrimSpace(fmt.Sprintf("%s answered %d %s", to.Host, status, http.StatusText(status))),
		Retryable: status == http.StatusTooManyRequests || status >= 500, RetryAfter: c.retryAfter(response.Header.Get("Retry-After")),
	}
	if said != "" {
		f.Reason += fmt.Sprintf(" (%q)", said)
	}
	switch {
	case status/100 == 3:
		f.Reason += "; redirects are not followed, so set the URL that it leads to"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.Reason += "; check the secret"
	case status == http.StatusNotFound || status == http.StatusGone || status == http.StatusMethodNotAllowed:
		f.Reason += "; check the URL"
	}
	return f
}

func (c *Client) retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(c.clock.Until(at), 0)
	}
	return 0
}
