// Package client is the Go client of Errand's GraphQL API.
//
// The operations are generated from the schema and operations/*.graphql, and each takes a [*Client]:
//
//	reply, err := client.GetTask(ctx, c, id)
//
// The rest of the package is their transport: the token, coded errors, retries, uploads, downloads and subscriptions.
package client

//go:generate go tool genqlient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/base/secret"
)

// attemptTimeout limits one try of a call without uploads, so that a dead connection is noticed.
const attemptTimeout = 30 * time.Second

// Client calls one server with one token. It is safe for concurrent use.
type Client struct {
	url   string
	token string
	http  *http.Client
	retry Retry
}

// New returns a client for the server at baseURL, such as http://127.0.0.1:7070.
// It tries each call once: see [Client.WithRetry].
func New(baseURL, token string) (*Client, error) {
	// The URL appears in errors and is passed to agents, so it must not hold a password. A password would not be sent
	// anyway, since the token uses the Authorization header.
	if strings.Contains(baseURL, "@") {
		return nil, errors.New("the server's URL must hold no user or password; write it like http://127.0.0.1:7070, and give the token apart")
	}
	u, err := url.Parse(baseURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return nil, fmt.Errorf("%q is not a server's URL; write it like http://127.0.0.1:7070", secret.Mask(baseURL))
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token holds a space or a character that no token has; copy it again")
	}
	return &Client{
		url:   strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/graphql"),
		token: token,
		// A followed redirect would turn the POST into a GET and lose the request.
		http: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// URL returns the server's base URL.
func (c *Client) URL() string { return c.url }

// WithToken returns a copy of c that calls with another token.
func (c *Client) WithToken(token string) *Client {
	other := *c
	other.token = token
	return &other
}

// MakeRequest implements graphql.Client for the generated operations. It fails with an [*Error], or with the context's
// error.
func (c *Client) MakeRequest(ctx context.Context, req *graphql.Request, resp *graphql.Response) error {
	return c.retry.do(ctx, effectOf(req), func() error { return c.attempt(ctx, req, resp.Data) })
}

func (c *Client) attempt(ctx context.Context, req *graphql.Request, data any) error {
	operation, err := json.Marshal(req)
	if err != nil {
		return err
	}
	var body io.Reader = bytes.NewReader(operation)
	contentType := "application/json"
	if uploads := uploadsOf(req); len(uploads) > 0 {
		form := streamForm(operation, uploads)
		defer func() { _ = form.Close() }()
		body, contentType = form, form.contentType
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
	}
	res, err := c.post(ctx, body, contentType, "application/graphql-response+json, application/json")
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	return c.readResponse(res, data)
}

func (c *Client) post(ctx context.Context, body io.Reader, contentType, accept string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/graphql", body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("Accept", accept)
	req.Header.Set("Authorization", "Bearer "+c.token)
	res, err := c.http.Do(req)
	if err != nil {
		return nil, Unreachable(c.url, err)
	}
	return res, nil
}

// readResponse decodes a response into data. It goes by the body rather than the status, since the server's errors can
// have any status. A body that is not GraphQL comes from a proxy, or from a server that is not Errand.
func (c *Client) readResponse(res *http.Response, data any) error {
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return Unreachable(c.url, err)
	}
	var r result
	// Ignore the body of a 408, which happens when this machine sleeps in mid-request. Its error code would prevent a
	// retry.
	if res.StatusCode != http.StatusRequestTimeout && json.Unmarshal(body, &r) == nil && (len(r.Errors) > 0 || len(r.Data) > 0) {
		return r.into(data)
	}
	if err := TryLater(c.url, res); err != nil {
		return err
	}
	if res.StatusCode == http.StatusRequestEntityTooLarge {
		return &Error{Code: LimitExceeded, Message: fmt.Sprintf("%s/graphql answered HTTP %s; raise the proxy's limit on a request", c.url, res.Status)}
	}
	foreign := &Error{Message: fmt.Sprintf("%s/graphql answered HTTP %s with no GraphQL result; check the URL", c.url, res.Status)}
	// While the server is down, a proxy may answer 404 or show a page of its own.
	if c.retry.Patience == Forever && (res.StatusCode < http.StatusBadRequest || res.StatusCode == http.StatusNotFound) {
		foreign.Code = Unavailable
	}
	return foreign
}

// result is a GraphQL response.
type result struct {
	Data   json.RawMessage
	Errors []struct {
		Message    string
		Extensions struct {
			Code             Code
			Field, RequestID string
			RetryAfter       float64
		}
	}
}

func (r result) into(data any) error {
	if len(r.Errors) > 0 {
		e := r.Errors[0]
		return &Error{
			Code: e.Extensions.Code, Field: e.Extensions.Field, RequestID: e.Extensions.RequestID, Message: e.Message,
			RetryAfter: retryAfter(e.Extensions.RetryAfter),
		}
	}
	if err := json.Unmarshal(r.Data, data); err != nil {
		return &Error{Message: fmt.Sprintf("cannot read the server's result; is it a newer version? (%v)", err)}
	}
	return nil
}
