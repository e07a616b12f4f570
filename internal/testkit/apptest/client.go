package apptest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}

// Vars are an operation's variables, or an input object among them.
type Vars = map[string]any

// Client sends GraphQL with one token.
type Client struct {
	// ID is the user's or the bot's, where the client knows it.
	ID    string
	Token string

	t   testing.TB
	url string
}

// As returns a client with the given token, or with none.
func (s *Server) As(token string) *Client { return At(s.t, s.URL, token) }

// At returns a client of a server that the test started in some other way.
func At(t testing.TB, serverURL, token string) *Client {
	t.Helper()
	return &Client{Token: token, t: t, url: serverURL + "/graphql"}
}

// As returns a client of the same server with another token.
func (c *Client) As(token string) *Client { return &Client{Token: token, t: c.t, url: c.url} }

// In returns the same client for a subtest.
func (c *Client) In(t testing.TB) *Client {
	t.Helper()
	return &Client{ID: c.ID, Token: c.Token, t: t, url: c.url}
}

// NewBot creates a bot, as an admin.
func (c *Client) NewBot(name string) *Client {
	c.t.Helper()
	made := c.Do(`mutation($name: String!) { createBot(input: {name: $name}) { secret bot { id } } }`, Vars{"name": name})
	bot := c.As(made.Get("createBot.secret").String())
	bot.ID = made.Get("createBot.bot.id").String()
	return bot
}

// NewMember adds a person, as an admin, and signs them in by a link.
func (c *Client) NewMember(email, role string) *Client {
	c.t.Helper()
	userID := c.Do(`mutation($email: String!, $role: Role!) {
		addMember(input: {email: $email, name: $email, role: $role}) { member { user { id } } }
	}`, Vars{"email": email, "role": role}).Get("addMember.member.user.id").String()
	code := c.Do(`mutation($id: ID) { createSignInLink(userId: $id) { code } }`, Vars{"id": userID}).Get("createSignInLink.code")
	token := c.As("").Do(`mutation($code: String!) { redeemSignInLink(code: $code) { token } }`, Vars{"code": code.String()})
	member := c.As(token.Get("redeemSignInLink.token").String())
	member.ID = userID
	return member
}

// Do sends an operation that must succeed, and returns its data.
func (c *Client) Do(query string, vars ...Vars) gjson.Result {
	c.t.Helper()
	return c.Try(query, vars...).OK()
}

// Try sends an operation that may be refused. It is safe in any goroutine.
func (c *Client) Try(query string, vars ...Vars) *Reply {
	return c.Post("application/json", bytes.NewReader(request(query, vars)))
}

// File is a file to send, and its place among the variables, such as "input.file".
type File struct {
	Variable, Name string
	Content        io.Reader
}

// Upload streams an operation with files.
func (c *Client) Upload(query string, vars Vars, files ...File) *Reply {
	places := map[string][]string{}
	for i, f := range files {
		places[strconv.Itoa(i)] = []string{"variables." + f.Variable}
	}
	body, pipe := io.Pipe()
	defer body.Close()
	form := multipart.NewWriter(pipe)
	go func() {
		_ = form.WriteField("operations", string(request(query, []Vars{vars})))
		_ = form.WriteField("map", string(mustJSON(places)))
		for i, f := range files {
			part, err := form.CreateFormFile(strconv.Itoa(i), f.Name)
			if err == nil {
				_, err = io.Copy(part, f.Content)
			}
			if err != nil {
				pipe.CloseWithError(err)
				return
			}
		}
		pipe.CloseWithError(form.Close())
	}()
	return c.Post(form.FormDataContentType(), body)
}

// Post sends any body to /graphql.
func (c *Client) Post(contentType string, body io.Reader) *Reply {
	return c.Send(http.MethodPost, c.url, http.Header{"Content-Type": {contentType}}, body)
}

// Send makes any HTTP request, with the client's token.
func (c *Client) Send(method, url string, header http.Header, body io.Reader) *Reply {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	response, err := c.open(ctx, method, url, header, body)
	if err != nil {
		return &Reply{t: c.t, Err: err}
	}
	defer response.Body.Close()
	var text strings.Builder
	_, err = io.Copy(&text, response.Body)
	return &Reply{t: c.t, Status: response.StatusCode, Header: response.Header, Body: text.String(), Err: err}
}

func (c *Client) open(ctx context.Context, method, url string, header http.Header, body io.Reader) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		r.Header.Set("Authorization", "Bearer "+c.Token)
	}
	maps.Copy(r.Header, header)
	return httpClient.Do(r)
}

// Reply is what the server answered.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	// Err is set if no complete response arrived.
	Err error

	t testing.TB
}

// Get reads the body by a gjson path.
func (r *Reply) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Code returns the code of the first error, or "" if there is none.
func (r *Reply) Code() string { return r.Get("errors.0.extensions.code").String() }

// OK requires that there is no error, and returns the data.
func (r *Reply) OK() gjson.Result {
	r.t.Helper()
	require.NoError(r.t, r.Err)
	require.False(r.t, r.Get("errors").Exists(), "refused: %.2000s", r.Body)
	require.True(r.t, r.Get("data").IsObject(), "no data: %.2000s", r.Body)
	return r.Get("data")
}

// Refused requires an error with this code and this field, which may be empty, and returns its message.
func (r *Reply) Refused(code, field string) string {
	r.t.Helper()
	require.NoError(r.t, r.Err)
	require.Equal(r.t, code, r.Code(), "%.2000s", r.Body)
	require.Equal(r.t, field, r.Get("errors.0.extensions.field").String(), "%.2000s", r.Body)
	return r.Get("errors.0.message").String()
}

func request(query string, vars []Vars) []byte {
	body := Vars{"query": query}
	if len(vars) > 0 {
		body["variables"] = vars[0]
	}
	return mustJSON(body)
}

func mustJSON(v any) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Metric returns one series of the server's /metrics, named as it is printed, or -1 if there is none.
func (c *Client) Metric(series string) float64 {
	reply := c.Send(http.MethodGet, strings.TrimSuffix(c.url, "/graphql")+"/metrics", nil, nil)
	for line := range strings.Lines(reply.Body) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return gjson.Parse(value).Float()
		}
	}
	return -1
}
