package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

func newSchedule() *cobra.Command {
	cmd := group("schedule", "Preview schedules, and turn them on and off", newSchedulePreview(),
		newScheduleSwitch("on", "Turn a task's schedule on; slots that passed meanwhile are not made up for"),
		newScheduleSwitch("off", "Turn a task's schedule off; a run that has begun goes on"))
	cmd.Long = `"errand task create" and "errand task edit" give a task its schedule, with ` + anyTimingFlag + "."
	return cmd
}

// preview is what "schedule preview" prints. Scripts depend on its JSON.
type preview struct {
	Timezone string      `json:"timezone"`
	Runs     []time.Time `json:"runs"`
}

func newSchedulePreview() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "preview",
		Short:   "Print when a schedule would run, and create nothing",
		Example: `  errand schedule preview --cron "30 2 * * mon-fri" --timezone Europe/Paris`,
		Args:    takes(0, 0),
	}
	addTimingFlags(cmd)
	runs := numberFlag(cmd, "count", 5, "how many runs to print")
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		if timingFlag(cmd) == "" {
			return usagef("name a schedule with %s", anyTimingFlag)
		}
		in, err := scheduleOf(cmd, api, nil)
		if err != nil {
			return err
		}
		reply, err := client.PreviewSchedule(cmd.Context(), api, *in, nil, *runs)
		if err != nil {
			return underFlag(err, timingFlag(cmd))
		}
		return show(cmd, preview{in.Timezone, reply.PreviewSchedule}, func(p *printer) {
			p.linef("In %s, it would run at:", in.Timezone)
			p.runs(reply.PreviewSchedule, in.Timezone)
		})
	})
}

func newScheduleSwitch(state, short string) *cobra.Command {
	cmd := &cobra.Command{Use: state + " TASK", Short: short, Args: takes(1, 1)}
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		task, err := getTask(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		if task.Schedule == nil {
			return fmt.Errorf("%s has no schedule; to give it one: %s", task.Id, hint(cmd, "task edit "+task.Id+" --daily 9:00"))
		}
		reply, err := client.SetScheduleEnabled(cmd.Context(), api, task.Id, state == "on")
		if err != nil {
			return err
		}
		task = &reply.Result.Task
		return show(cmd, task, func(p *printer) { p.scheduleState(task, taskHinter(cmd, task)) })
	})
}

// announceSchedule prints the schedule that a task has just been given, with its next runs.
func announceSchedule(cmd *cobra.Command, api *client.Client, p *printer, task *client.Task) {
	if task.NextRunAt == nil {
		p.scheduleState(task, taskHinter(cmd, task))
		return
	}
	runs := []time.Time{*task.NextRunAt}
	// The task is saved, so a failure here must not read as the command's, and costs only the later runs.
	if later, err := client.PreviewSchedule(cmd.Context(), api, *inputOf(task.Schedule), task.NextRunAt, 2); err == nil {
		runs = append(runs, later.PreviewSchedule...)
	}
	p.linef("%s. Next:", task.Schedule.Description)
	p.runs(runs, task.Schedule.Timezone)
}
