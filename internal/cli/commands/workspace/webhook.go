package workspace

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewWebhook returns the "errand webhook" command.
func NewWebhook() *cobra.Command {
	return cmdutil.Group("webhook", "Have events posted to Slack or to a program",
		newWebhookCreate(), newWebhookList(), newWebhookEdit(), newWebhookTest(), newWebhookDelete())
}

// addWebhookFlags returns a function that reads the format and the types, each nil if it was not given.
func addWebhookFlags(cmd *cobra.Command) func() (*client.WebhookFormat, []string, error) {
	format := cmd.Flags().String("format", "", "how to word the events: standard, slack or ntfy")
	types := cmd.Flags().StringSlice("types", nil, "the `names` of the events to send, with commas, or Event for all")
	cmdutil.ScopeVariables(cmd.Flags(), "webhook", "format", "types")
	return func() (*client.WebhookFormat, []string, error) {
		switch named := client.WebhookFormat(strings.ToUpper(*format)); named {
		case "", client.WebhookFormatStandard, client.WebhookFormatSlack, client.WebhookFormatNtfy:
			return text.OrNil(named), *types, nil
		}
		return nil, nil, cmdutil.UsageErrorf("--format: %q is not standard, slack or ntfy", *format)
	}
}

// addDigestFlags returns a function that reads the digest's time. That is nil without --digest, and for "off".
func addDigestFlags(cmd *cobra.Command) func() (*client.DigestInput, error) {
	at := cmd.Flags().String("digest", "", "the `time` at which to post the report each day, such as 7:30, or off")
	cmd.Flags().String("timezone", "", "the IANA time `zone` of --digest (default: this machine's)")
	cmdutil.ScopeVariables(cmd.Flags(), "webhook", "digest")
	return func() (*client.DigestInput, error) {
		if !cmd.Flags().Changed("digest") || strings.EqualFold(strings.TrimSpace(*at), "off") {
			if cmdutil.OnCommandLine(cmd, "timezone") {
				return nil, cmdutil.UsageErrorf("--timezone goes with the digest's time; add that, as in --digest 7:30")
			}
			return nil, nil
		}
		zone, err := cmdutil.Timezone(cmd)
		if err != nil {
			return nil, err
		}
		return &client.DigestInput{Time: *at, Timezone: zone.String()}, nil
	}
}

func describeDigest(w *client.Webhook) string {
	if w.Digest == nil {
		return "off"
	}
	return w.Digest.Time + " " + w.Digest.Timezone
}

func newWebhookCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create URL",
		Aliases: []string{"add"},
		Short:   "Create a webhook, and print its signing secret",
		Long:    "Without --types, the slack and ntfy formats send what may need a person, and the standard one every event.",
		Example: "  errand webhook create --format slack --digest 7:30 https://hooks.slack.com/services/T000/B000/XXXX",
		Args:    cmdutil.ArgCount(1, 1),
	}
	read, readDigest := addWebhookFlags(cmd), addDigestFlags(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		format, types, err := read()
		if err != nil {
			return err
		}
		input := client.CreateWebhookInput{Url: args[0], Format: client.WebhookFormatStandard, Types: types}
		if format != nil {
			input.Format = *format
		}
		if input.Digest, err = readDigest(); err != nil {
			return err
		}
		reply, err := client.CreateWebhook(cmd.Context(), api, input)
		if err != nil {
			return err
		}
		created := &reply.CreateWebhook
		return cmdutil.Show(cmd, created, func(p *term.Printer) {
			term.Stderr(cmd).Linef("Created the webhook. To try it: %s", cmdutil.Hint(cmd, "webhook test "+created.Webhook.Id))
			term.Stderr(cmd).Linef("Its signing secret is shown only this once:")
			p.Linef("%s", created.Secret)
		})
	})
}

func newWebhookList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List webhooks, with their last errors", Args: cmdutil.ArgCount(0, 0)}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		reply, err := client.ListWebhooks(cmd.Context(), api)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, reply.Webhooks, func(p *term.Printer) {
			rows := [][]string{{"ID", "URL", "FORMAT", "EVENTS", "DIGEST", "LAST DELIVERED"}}
			for _, w := range reply.Webhooks {
				delivered := "never"
				if w.LastDeliveredAt != nil {
					delivered = term.LocalTime(*w.LastDeliveredAt)
				}
				rows = append(rows, []string{w.Id, w.Url, strings.ToLower(string(w.Format)), describeTypes(w.Types), describeDigest(&w), delivered})
			}
			p.Table(rows)
			for _, w := range reply.Webhooks {
				if w.LastError != nil {
					p.Linef("%s: %s", w.Id, *w.LastError)
				}
				if w.LastMissedAt != nil {
					p.Linef("%s, %s: %s", w.Id, term.LocalTime(*w.LastMissedAt), text.Of(w.LastMissed))
				}
			}
		})
	})
}

func describeTypes(types []string) string {
	switch {
	case len(types) == 0:
		return "all"
	case len(types) > 3:
		return term.Plural(len(types), "type")
	}
	return strings.Join(types, ", ")
}

func newWebhookEdit() *cobra.Command {
	cmd := &cobra.Command{Use: "edit WEBHOOK [URL]", Short: "Change a webhook, and try again what it has not delivered", Args: cmdutil.ArgCount(1, 2)}
	read, readDigest := addWebhookFlags(cmd), addDigestFlags(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		format, types, err := read()
		if err != nil {
			return err
		}
		digest, err := readDigest()
		if err != nil {
			return err
		}
		input := client.WebhookChanges{"format": format, "types": types}
		if cmd.Flags().Changed("digest") {
			input["digest"] = digest
		}
		if len(args) == 2 {
			input["url"] = args[1]
		}
		reply, err := client.UpdateWebhook(cmd.Context(), api, args[0], input)
		if err != nil {
			return err
		}
		w := &reply.Result.Webhook
		return cmdutil.Show(cmd, w, func(p *term.Printer) {
			p.Linef("It posts to %s. Events: %s. Digest: %s.", w.Url, describeTypes(w.Types), describeDigest(w))
		})
	})
}

func newWebhookTest() *cobra.Command {
	cmd := &cobra.Command{Use: "test WEBHOOK", Short: "Post a test message, and fail unless it is taken", Args: cmdutil.ArgCount(1, 1)}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.TestWebhook(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		w := &reply.Result.Webhook
		if w.LastError != nil {
			return errors.New(*w.LastError)
		}
		return cmdutil.Show(cmd, w, func(p *term.Printer) { p.Linef("%s took the test message.", w.Url) })
	})
}

func newWebhookDelete() *cobra.Command {
	cmd := &cobra.Command{Use: "delete WEBHOOK", Short: "Delete a webhook", Args: cmdutil.ArgCount(1, 1)}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.DeleteWebhook(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, &reply.DeleteWebhook, func(p *term.Printer) { p.Linef("Deleted the webhook.") })
	})
}
