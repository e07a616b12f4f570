package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

const (
	defaultListen = "127.0.0.1:7070"
	defaultURL    = "http://" + defaultListen

	// patience is how long a person's command retries: enough for a blip, and no long wait for a server that is down.
	patience = time.Second
)

// remoteRun is the work of a command that calls the API.
type remoteRun func(cmd *cobra.Command, api *client.Client, args []string) error

// remote completes a person's command, which finds the server by its flags or in the data folder.
func remote(cmd *cobra.Command, run remoteRun) *cobra.Command {
	withJSON(cmd)
	addServerFlags(cmd, "your API token (default: the one in the data folder)")
	addDataDirFlag(cmd, `the data folder of "errand up", which holds its URL and a token`)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkTyped(cmd, args); err != nil {
			return err
		}
		api, err := connect(cmd)
		if err != nil {
			return err
		}
		return run(cmd, api.WithRetry(patience, nil), args)
	}
	return cmd
}

func addServerFlags(cmd *cobra.Command, tokenUsage string) {
	cmd.Flags().String("url", "", "the server's `URL`")
	cmd.Flags().String("token", "", tokenUsage)
}

func connect(cmd *cobra.Command) (*client.Client, error) {
	url, token := flagValue(cmd, "url"), flagValue(cmd, "token")
	if url != "" && token != "" {
		return newClient(url, token)
	}
	dir, err := dataDirOf(cmd)
	if err != nil {
		return nil, err
	}
	localURL, err := dir.read(urlFile)
	if err != nil && token == "" {
		return nil, err
	}
	api, err := newClient(cmp.Or(url, localURL, defaultURL), token)
	if err != nil || token != "" {
		return api, err
	}
	// The folder's token goes to the folder's server, and to no other.
	if url != "" && api.URL() != localURL {
		return nil, usagef("there is no token for %s; pass --token, or set ERRAND_TOKEN", api.URL())
	}
	if token, err = dir.read(tokenFile); err != nil {
		return nil, err
	}
	if token == "" {
		return nil, fmt.Errorf(`no server has run in %q; start one with "errand up", or pass --url and --token`, dir)
	}
	return api.WithToken(token), nil
}

func newClient(url, token string) (*client.Client, error) {
	api, err := client.New(url, token)
	if err != nil {
		return nil, usageError{err}
	}
	return api, nil
}

// flagValue returns a flag's value as text.
func flagValue(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

// given returns value if its flag was set, and else nil, which leaves the choice to the server.
func given[T any](cmd *cobra.Command, flag string, value T) *T {
	if cmd.Flags().Changed(flag) {
		return &value
	}
	return nil
}

// hint returns the command line of another errand command, aimed at the same server as cmd.
func hint(cmd *cobra.Command, command string) string {
	line := []string{"errand", command}
	for _, name := range []string{"url", "data-dir"} {
		if cmd.Flags().Changed(name) {
			line = append(line, "--"+name, quoted(flagValue(cmd, name)))
		}
	}
	return strings.Join(line, " ")
}
