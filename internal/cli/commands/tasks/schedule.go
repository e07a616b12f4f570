package tasks

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// NewSchedule returns the "errand schedule" command.
func NewSchedule() *cobra.Command {
	cmd := cmdutil.Group("schedule", "Preview schedules, and turn them on and off", newSchedulePreview(),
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
		Args:    cmdutil.ArgCount(0, 0),
	}
	addTimingFlags(cmd)
	runs := cmdutil.NumberFlag(cmd, "count", 5, "how many runs to print")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		if timingFlag(cmd) == "" {
			return cmdutil.UsageErrorf("name a schedule with %s", anyTimingFlag)
		}
		in, err := scheduleFromFlags(cmd, api, nil)
		if err != nil {
			return err
		}
		reply, err := client.PreviewSchedule(cmd.Context(), api, *in, nil, *runs)
		if err != nil {
			return cmdutil.AsFlagError(err, timingFlag(cmd))
		}
		return cmdutil.Show(cmd, preview{in.Timezone, reply.PreviewSchedule}, func(p *term.Printer) {
			p.Linef("In %s, it would run at:", in.Timezone)
			printRuns(p, reply.PreviewSchedule, in.Timezone)
		})
	})
}

func newScheduleSwitch(state, short string) *cobra.Command {
	cmd := &cobra.Command{Use: state + " TASK", Short: short, Args: cmdutil.ArgCount(1, 1)}
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		task, err := lookup.GetTask(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		if task.Schedule == nil {
			return fmt.Errorf("%s has no schedule; to give it one: %s", task.Id, cmdutil.Hint(cmd, "task edit "+task.Id+" --daily 9:00"))
		}
		reply, err := client.SetScheduleEnabled(cmd.Context(), api, task.Id, state == "on")
		if err != nil {
			return err
		}
		task = &reply.Result.Task
		return cmdutil.Show(cmd, task, func(p *term.Printer) { view.ScheduleState(p, task, cmdutil.TaskHinter(cmd, task)) })
	})
}

// printNextRuns prints the schedule that a task has just been given, with its next runs.
func printNextRuns(cmd *cobra.Command, api *client.Client, p *term.Printer, task *client.Task) {
	if task.NextRunAt == nil {
		view.ScheduleState(p, task, cmdutil.TaskHinter(cmd, task))
		return
	}
	runs := []time.Time{*task.NextRunAt}
	// The task is already saved, so an error here must not fail the command. It only means that fewer runs are shown.
	if later, err := client.PreviewSchedule(cmd.Context(), api, *scheduleInput(task.Schedule), task.NextRunAt, 2); err == nil {
		runs = append(runs, later.PreviewSchedule...)
	}
	p.Linef("%s. Next:", task.Schedule.Description)
	printRuns(p, runs, task.Schedule.Timezone)
}
