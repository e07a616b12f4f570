package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

func newTaskList() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List tasks, newest first",
		Example: "  errand task list --status failed,timeout --search deploy",
		Args:    takes(0, 0),
	}
	statuses := cmd.Flags().StringSlice("status", nil, "only these `statuses`, such as paused,pending-action")
	completeEnum(cmd, "status", client.AllTaskStatus)
	taskGroup := cmd.Flags().String("group", "", "only this group: in-progress, upcoming or finished")
	completeEnum(cmd, "group", client.AllTaskGroup)
	bot := cmd.Flags().String("bot", "", "only the tasks of the bot with this name or id")
	search := cmd.Flags().String("search", "", "only tasks with all these `words` in their title or description")
	mine := cmd.Flags().Bool("mine", false, "only the tasks that you created")
	recurring := cmd.Flags().Bool("recurring", false, "only the tasks with a daily, weekly, monthly or cron schedule")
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
		if *recurring {
			filter.ScheduleType = new(client.ScheduleTypeRecurring)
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
		skipped, err := listedSkips(cmd, api, tasks)
		if err != nil {
			return err
		}
		return show(cmd, tasks, func(p *printer) {
			rows, notes := [][]string{{"ID", "STATUS", "BOT", "UPDATED", "TITLE"}}, map[int][]string{}
			for _, t := range tasks {
				notes[len(rows)] = taskNotes(&t, skipped[t.Id], taskHinter(cmd, &t))
				rows = append(rows, []string{t.Id, words(t.Status), t.Bot.Name, when(&t.UpdatedAt, ""), shorten(t.Title, 60)})
			}
			p.notedTable(rows, notes)
			noteLimit(cmd, len(tasks), total)
		})
	})
}

// listedSkips returns the skipped slots for a list that people read, unless finding them would make it slow.
func listedSkips(cmd *cobra.Command, api *client.Client, tasks []client.Task) (map[string][]skippedRun, error) {
	const most = 2000
	if wantsJSON(cmd) || !slices.ContainsFunc(tasks, func(t client.Task) bool { return t.Schedule != nil }) {
		return nil, nil
	}
	skipped, err := skippedRuns(cmd.Context(), api, nil, most)
	if err == nil && skipped == nil {
		stderr(cmd).linef(`Too many slots were skipped to list them here; "errand task show" has each task's.`)
	}
	return skipped, err
}

// taskNotes are the lines under a task in a list: why it waits, and where its schedule stands.
func taskNotes(task *client.Task, skipped []skippedRun, hint hinter) []string {
	notes := []string{waitNote(task.CurrentExecution, hint)}
	if task.Schedule != nil {
		notes = append(notes, task.Schedule.Description+". Next run: "+nextRun(task, hint))
	}
	for _, row := range slotRows(task, skipped[:min(len(skipped), 1)]) {
		notes = append(notes, row[0]+" "+row[1])
	}
	return notes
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
