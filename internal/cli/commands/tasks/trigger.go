package tasks

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewTrigger returns the "errand trigger" command.
func NewTrigger() *cobra.Command {
	return cmdutil.Group("trigger", "Start a task from a webhook",
		newTriggerSet(), newTriggerRemove(), newTriggerDeliveries(), newTriggerPayload(), newTriggerReplay())
}

// triggerSetting is what "trigger set" prints. Scripts depend on its JSON.
type triggerSetting struct {
	URL    string   `json:"url"`
	Events []string `json:"events"`
	// Secret is null unless it is new.
	Secret *string `json:"secret"`
}

func newTriggerSet() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set TASK",
		Short: "Give a task a URL that starts it, or change that",
		Long: `Prints the URL, and the first time its secret. Give both to a webhook of GitHub, Gitea or Forgejo, or to a sender of
Standard Webhooks. Anything else can send the secret as a bearer token. The agent gets each payload as data, after its instructions.`,
		Example: `  errand trigger set TASK --event issues.opened`,
		Args:    cmdutil.ArgCount(1, 1),
	}
	typed := cmd.Flags().StringArray("event", nil, "an `event` that starts it, such as push or issues.opened, or all; repeatable (default: those that it had, at first all)")
	newSecret := cmd.Flags().Bool("new-secret", false, "replace its secret, which then stops working")
	cmdutil.ScopeVariables(cmd.Flags(), "trigger", "event", "new-secret")
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		var events []string
		if cmd.Flags().Changed("event") {
			if events = splitList(strings.Join(*typed, " ")); len(events) == 0 {
				return cmdutil.UsageErrorf("--event is empty; give an event's name, or all")
			} else if len(events) == 1 && strings.EqualFold(events[0], "all") {
				events = []string{}
			}
		}
		reply, err := client.SetTrigger(cmd.Context(), api, args[0], events, *newSecret)
		if err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		if reply.Result.Task.Land != nil {
			term.Stderr(cmd).Linef("This task lands its work by itself, and whoever can cause an event writes part of its prompt. To review first: %s",
				cmdutil.Hint(cmd, "task edit "+args[0]+" --land none"))
		}
		trigger, secret := reply.Result.Task.Trigger, reply.Result.Secret
		return cmdutil.Show(cmd, triggerSetting{trigger.Url, trigger.Events, secret}, func(p *term.Printer) {
			rows := [][]string{{"URL", trigger.Url}, {"Events", describeEvents(trigger)}}
			if secret == nil {
				p.Table(rows)
				return
			}
			p.Table(append(rows, []string{"Secret", *secret}))
			p.Linef("\nCopy the secret now. It is not shown again.")
		})
	})
}

func describeEvents(trigger *client.TriggerInfo) string {
	if len(trigger.Events) == 0 {
		return "all"
	}
	return strings.Join(trigger.Events, ", ")
}

// triggerRows returns the label and value rows for a task's trigger.
func triggerRows(trigger *client.TriggerInfo) [][]string {
	if trigger == nil {
		return nil
	}
	rows := [][]string{{"Trigger", trigger.Url}, {"Events", describeEvents(trigger)}}
	if trigger.WaitingDeliveries > 0 {
		rows = append(rows, []string{"Next run", "for " + english.Plural(trigger.WaitingDeliveries, "delivery", "deliveries") + ", once the task is free"})
	}
	return rows
}

func newTriggerRemove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove TASK", Short: "Take a task's trigger away, and cancel the deliveries that wait", Args: cmdutil.ArgCount(1, 1)}
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.RemoveTrigger(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, &reply.Result.Task, func(p *term.Printer) { p.Linef("%s has no trigger now.", args[0]) })
	})
}

func newTriggerDeliveries() *cobra.Command {
	cmd := &cobra.Command{Use: "deliveries TASK", Short: "List what a task's trigger has accepted, newest first", Args: cmdutil.ArgCount(1, 1)}
	limit := cmdutil.NumberFlag(cmd, "limit", 50, "how many to list")
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		deliveries, err := client.Gather(*limit, func(first int, after *string) ([]client.DeliveryInfo, client.Page, error) {
			reply, err := client.ListDeliveries(cmd.Context(), api, args[0], first, after)
			if err != nil {
				return nil, client.Page{}, err
			}
			if reply.Task == nil {
				return nil, client.Page{}, lookup.NoSuchTask(args[0])
			}
			return reply.Task.Deliveries.Nodes, reply.Task.Deliveries.PageInfo, nil
		})
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, append([]client.DeliveryInfo{}, deliveries...), func(p *term.Printer) {
			var rows [][]string
			for _, d := range deliveries {
				row := []string{d.Id, term.RelativeTime(&d.CreatedAt, ""), text.Of(d.Event), term.EnumText(d.Status), ""}
				if d.Session != nil && d.Session.CurrentExecution != nil {
					row[3], row[4] = term.EnumText(d.Session.CurrentExecution.Status), d.Session.Id
				}
				rows = append(rows, row)
			}
			if p.Table(rows); len(rows) == 0 {
				p.Linef("No delivery has come for this task.")
			}
		})
	})
}

func newTriggerPayload() *cobra.Command {
	cmd := &cobra.Command{Use: "payload DELIVERY", Short: "Print a delivery's payload", Args: cmdutil.ArgCount(1, 1)}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.GetPayload(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		if reply.Delivery == nil {
			return fmt.Errorf("there is no delivery %q; to list a task's: %s", args[0], cmdutil.Hint(cmd, "trigger deliveries TASK"))
		}
		return cmdutil.Show(cmd, reply.Delivery, func(p *term.Printer) { p.Block("", reply.Delivery.Payload) })
	})
}

func newTriggerReplay() *cobra.Command {
	cmd := &cobra.Command{Use: "replay DELIVERY", Short: "Run a task again with a delivery's payload", Args: cmdutil.ArgCount(1, 1)}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		reply, err := client.ReplayDelivery(cmd.Context(), api, args[0], client.NewKey())
		if err != nil {
			return err
		}
		replay := reply.Result.Delivery
		return cmdutil.Show(cmd, replay, func(p *term.Printer) {
			if replay.Session == nil {
				p.Linef("%s runs once its task is free.", replay.Id)
			} else {
				p.Linef("%s has started %s.", replay.Id, replay.Session.Id)
			}
		})
	})
}
