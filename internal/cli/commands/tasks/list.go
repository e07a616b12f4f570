package tasks

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

func newTaskList() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List tasks, newest first",
		Example: "  errand task list --status failed,timeout --search deploy",
		Args:    cmdutil.ArgCount(0, 0),
	}
	statuses := cmd.Flags().StringSlice("status", nil, "only these `statuses`, such as paused,pending-action")
	cmdutil.CompleteEnum(cmd, "status", client.AllTaskStatus)
	taskGroup := cmd.Flags().String("group", "", "only this group: in-progress, upcoming or finished")
	cmdutil.CompleteEnum(cmd, "group", client.AllTaskGroup)
	bot := cmd.Flags().String("bot", "", "only the tasks of the bot with this name or id")
	search := cmd.Flags().String("search", "", "only tasks with all these `words` in their title, description, instructions, replies or errors")
	project := cmd.Flags().String("project", "", "only the tasks in the project with this `name`")
	cmdutil.ScopeVariables(cmd.Flags(), "list", "project")
	mine := cmd.Flags().Bool("mine", false, "only the tasks that you created")
	recurring := cmd.Flags().Bool("recurring", false, "only the tasks with a daily, weekly, monthly or cron schedule")
	cmdutil.AddLimitFlag(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		ctx := cmd.Context()
		limit, err := cmdutil.Limit(cmd)
		if err != nil {
			return err
		}
		filter, err := statusFilter(*statuses, *taskGroup)
		if err != nil {
			return err
		}
		filter.Search, filter.Project = text.OrNil(strings.TrimSpace(*search)), text.OrNil(*project)
		if filter.BotId, err = lookup.FindBotIfNamed(ctx, api, *bot); err != nil {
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
		return cmdutil.Show(cmd, tasks, func(p *term.Printer) {
			rows, notes := [][]string{{"ID", "STATUS", "BOT", "UPDATED", "TITLE"}}, map[int][]string{}
			for _, t := range tasks {
				notes[len(rows)] = taskNotes(&t, skipped[t.Id], cmdutil.TaskHinter(cmd, &t))
				rows = append(rows, []string{t.Id, term.EnumText(t.Status), t.Bot.Name, term.RelativeTime(&t.UpdatedAt, ""), term.Shorten(t.Title, 60)})
			}
			p.TableWithNotes(rows, notes)
			cmdutil.NoteIfTruncated(cmd, len(tasks), total)
		})
	})
}

// listedSkips returns the skipped runs to show in a task list. It returns nil for --json, or if there are so many that
// reading them would be slow.
func listedSkips(cmd *cobra.Command, api *client.Client, tasks []client.Task) (map[string][]skippedRun, error) {
	const most = 2000
	if cmdutil.WantsJSON(cmd) || !slices.ContainsFunc(tasks, func(t client.Task) bool { return t.Schedule != nil }) {
		return nil, nil
	}
	skipped, err := skippedRuns(cmd.Context(), api, nil, most)
	if err == nil && skipped == nil {
		term.Stderr(cmd).Linef(`Too many slots were skipped to list them here; "errand task show" has each task's.`)
	}
	return skipped, err
}

// taskNotes returns the lines under a task in a list: why it is waiting, and the state of its schedule.
func taskNotes(task *client.Task, skipped []skippedRun, hint cmdutil.Hinter) []string {
	notes := []string{view.WaitNote(task.CurrentExecution, hint)}
	if task.Schedule != nil {
		notes = append(notes, task.Schedule.Description+". Next run: "+nextRun(task, hint))
	}
	for _, row := range queuedAndSkippedRows(task, skipped[:min(len(skipped), 1)]) {
		notes = append(notes, row[0]+" "+row[1])
	}
	return notes
}

func statusFilter(statuses []string, taskGroup string) (filter client.TaskFilter, err error) {
	for _, typed := range statuses {
		status, err := cmdutil.ParseEnum("status", typed, client.AllTaskStatus)
		if err != nil {
			return filter, err
		}
		filter.Status = append(filter.Status, status)
	}
	if taskGroup != "" {
		filter.Group = new(client.TaskGroup)
		*filter.Group, err = cmdutil.ParseEnum("group", taskGroup, client.AllTaskGroup)
	}
	return filter, err
}
