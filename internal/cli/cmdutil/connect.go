package cmdutil

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

const (
	// DefaultListen is the address that a server listens on by default.
	DefaultListen = "127.0.0.1:7070"
	// DefaultURL is the URL of a server at DefaultListen.
	DefaultURL = "http://" + DefaultListen

	// retryTimeout is how long an interactive command retries a call. It covers a brief network failure, without a long
	// wait when the server is down.
	retryTimeout = time.Second
)

// APIFunc is the body of a command that calls the API.
type APIFunc func(cmd *cobra.Command, api *client.Client, args []string) error

// WithAPI adds --json and the connection flags to cmd, and sets its RunE to connect and then call run.
func WithAPI(cmd *cobra.Command, run APIFunc) *cobra.Command {
	WithJSON(cmd)
	AddServerFlags(cmd, "your API token (default: the one in the data folder)")
	AddDataDirFlag(cmd, `the data folder of "errand up", which holds its URL and a token`)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkUTF8(cmd, args); err != nil {
			return err
		}
		api, err := Connect(cmd)
		if err != nil {
			return err
		}
		return run(cmd, api.WithRetry(retryTimeout, nil), args)
	}
	return cmd
}

// AddServerFlags adds --url and --token. tokenUsage is the help text of --token.
func AddServerFlags(cmd *cobra.Command, tokenUsage string) {
	cmd.Flags().String("url", "", "the server's `URL`")
	cmd.Flags().String("token", "", tokenUsage)
}

// Connect returns a client for the server in --url and --token. What they leave out comes from the data folder.
func Connect(cmd *cobra.Command) (*client.Client, error) {
	url, token := FlagValue(cmd, "url"), FlagValue(cmd, "token")
	if url != "" && token != "" {
		return NewClient(url, token)
	}
	dir, err := DataDirOf(cmd)
	if err != nil {
		return nil, err
	}
	localURL, err := dir.Read(URLFile)
	if err != nil && token == "" {
		return nil, err
	}
	api, err := NewClient(cmp.Or(url, localURL, DefaultURL), token)
	if err != nil || token != "" {
		return api, err
	}
	// Only send the data folder's token to the data folder's own server.
	if url != "" && api.URL() != localURL {
		return nil, UsageErrorf("there is no token for %s; pass --token, or set ERRAND_TOKEN", api.URL())
	}
	if token, err = dir.Read(TokenFile); err != nil {
		return nil, err
	}
	if token == "" {
		return nil, fmt.Errorf(`no server has run in %q; start one with "errand up", or pass --url and --token`, dir)
	}
	return api.WithToken(token), nil
}

// NewClient is like client.New, but reports a bad URL or token as a usage error.
func NewClient(url, token string) (*client.Client, error) {
	api, err := client.New(url, token)
	if err != nil {
		return nil, UsageError{err}
	}
	return api, nil
}
