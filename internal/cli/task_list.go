package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/text"
)

func newTaskList() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List tasks, newest first",
		Example: "  errand task list --status failed,timeout --search deploy",
		Args:    takes(0, 0),
	}
	statuses := cmd.Flags().StringSlice("status", nil, "only these `statuses`, such as paused,pending-action")
	taskGroup := cmd.Flags().String("group", "", "only this group: in-progress, upcoming or finished")
	bot := cmd.Flags().String("bot", "", "only the tasks of the bot with this name or id")
	search := cmd.Flags().String("search", "", "only tasks with all these `words` in their title or description")
	mine := cmd.Flags().Bool("mine", false, "only the tasks that you created")
	addLimitFlag(cmd)
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		ctx := cmd.Context()
		limit, err := limitOf(cmd)
		if err != nil {
			return err
		}
		filter, err := statusFilter(*statuses, *taskGroup)
		if err != nil {
			return err
		}
		filter.Search = text.OrNil(strings.TrimSpace(*search))
		if filter.BotId, err = findBotIfNamed(ctx, api, *bot); err != nil {
			return err
		}
		if *mine {
			me, err := client.GetViewer(ctx, api)
			if err != nil {
				return err
			}
			filter.CreatorId = &me.Viewer.Actor.ID
		}
		tasks, total, err := api.Tasks(ctx, filter, limit)
		if err != nil {
			return err
		}
		return show(cmd, tasks, func(p *printer) {
			rows := [][]string{{"ID", "STATUS", "BOT", "UPDATED", "TITLE"}}
			for _, t := range tasks {
				rows = append(rows, []string{t.Id, words(t.Status), t.Bot.Name, when(&t.UpdatedAt, ""), shorten(t.Title, 60)})
			}
			p.table(rows)
			noteLimit(cmd, len(tasks), total)
		})
	})
}

func statusFilter(statuses []string, taskGroup string) (filter client.TaskFilter, err error) {
	for _, typed := range statuses {
		status, err := parseEnum("status", typed, client.AllTaskStatus)
		if err != nil {
			return filter, err
		}
		filter.Status = append(filter.Status, status)
	}
	if taskGroup != "" {
		filter.Group = new(client.TaskGroup)
		*filter.Group, err = parseEnum("group", taskGroup, client.AllTaskGroup)
	}
	return filter, err
}
