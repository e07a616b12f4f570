package forge

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	requestTimeout   = 30 * time.Second
	downloadTimeout  = 3 * time.Minute
	maxRedirects     = 5
	maxResponseBytes = 64 << 20
)

// transport adds the token to requests for the forge's own origin, and to no others. The SDKs never hold the token.
// It returns a *responseError for a failed response, so that one piece of code explains the errors of both SDKs.
type transport struct {
	origin, token string
	// isDownload lifts the limit on a response's size, for callers that do not keep it in memory.
	isDownload bool
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "errand")
	if origin(request.URL) == t.origin {
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		return nil, readResponseError(response, t.token)
	}
	if t.isDownload {
		return response, nil
	}
	// GitHub's SDK would take this for an empty list.
	if response.StatusCode == http.StatusOK && response.ContentLength == 0 {
		response.Body.Close()
		return nil, errEmptyReply
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}

// connection holds the HTTP clients for one forge.
type connection struct {
	// root is the API's URL, with a trailing slash.
	root string
	// api follows only redirects that stay on the forge. download follows any, because logs are kept on other hosts.
	api, download *http.Client
}

func newConnection(root *url.URL, token string) connection {
	forge := origin(root)
	return connection{
		root:     root.String() + "/",
		api:      &http.Client{Transport: transport{origin: forge, token: token}, Timeout: requestTimeout, CheckRedirect: checkAPIRedirect},
		download: &http.Client{Transport: transport{origin: forge, token: token, isDownload: true}, Timeout: downloadTimeout},
	}
}

// checkAPIRedirect also refuses a redirect that turns a write into a GET, which would seem to succeed.
func checkAPIRedirect(next *http.Request, via []*http.Request) error {
	if first := via[0]; origin(next.URL) != origin(first.URL) || next.Method != first.Method || len(via) > maxRedirects {
		return errorf("%s redirects to %s%s; if the repository has moved, update the remote's URL and --forge",
			origin(first.URL), origin(next.URL), next.URL.EscapedPath())
	}
	return nil
}

// get requests a path under the API's root, for what the SDKs cannot do, and passes the response's body to read.
func (c connection) get(ctx context.Context, client *http.Client, path string, read func(io.Reader) error) (http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.root+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return response.Header, read(response.Body)
}
