package proxy_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/sandbox/proxy"
)

// start serves a proxy whose gate always gives one answer, and returns its URL.
func start(t *testing.T, grant proxy.Grant, refusal error, upstream *url.URL) *url.URL {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := proxy.New(
		func(context.Context, string) (proxy.Grant, error) { return grant, refusal },
		func(*url.URL) (*url.URL, error) { return upstream, nil })
	p.Serve(listener)
	t.Cleanup(p.Close)
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

// post sends a body to an echoing server through a proxy, and returns the answer or the error's text.
func post(t *testing.T, newServer func(http.Handler) *httptest.Server, via *url.URL) string {
	t.Helper()
	server := newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(append(body, r.URL.RawQuery...))
	}))
	defer server.Close()
	client := server.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(via)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"?a;b", strings.NewReader("echo "))
	require.NoError(t, err)
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func TestProxy(t *testing.T) {
	local := proxy.Grant{Local: true}
	for scheme, server := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		t.Run(scheme, func(t *testing.T) {
			assert.Equal(t, "echo a;b", post(t, server, start(t, local, nil, nil)))
			assert.Contains(t, post(t, server, start(t, local, errors.New("Not this host.\r\nX: y"), nil)), "Not this host. X: y")
			assert.Regexp(t, "is a local one|Bad Gateway", post(t, server, start(t, proxy.Grant{}, nil, nil)),
				"a name that resolves to this machine is not reached")

			assert.Equal(t, "echo a;b", post(t, server, start(t, proxy.Grant{}, nil, start(t, local, nil, nil))), "through a company's proxy")
			assert.Regexp(t, "Closed|Bad Gateway", post(t, server, start(t, local, nil, start(t, local, errors.New("Closed"), nil))))
		})
	}
}
