package workspace

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
)

// addEndpointFlags returns a function that reads a webhook bot's endpoint, which is nil if none was given.
func addEndpointFlags(cmd *cobra.Command) func() (*client.BotEndpointInput, error) {
	url := cmd.Flags().String("endpoint-url", "", "the `URL` to post its work to, which makes it a webhook bot")
	secret := cmd.Flags().String("endpoint-secret", "", "the bearer `token` to send there, or - to read it")
	agentID := cmd.Flags().String("endpoint-agent-id", "", "the `id` of the agent behind that URL, if it has several")
	return func() (*client.BotEndpointInput, error) {
		switch {
		case *url == "" && *secret == "" && *agentID == "":
			return nil, nil
		case *url == "" || *secret == "":
			return nil, cmdutil.UsageErrorf("an endpoint is set whole; pass both --endpoint-url and --endpoint-secret")
		}
		read, err := cmdutil.ReadText(cmd, *secret)
		return &client.BotEndpointInput{Url: *url, Secret: strings.TrimSpace(read), AgentId: text.OrNil(*agentID)}, err
	}
}
