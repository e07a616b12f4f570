package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// flagsOfNextStart are those whose change does not reach a session that exists, even if that is still waiting to begin.
var flagsOfNextStart = []string{"instructions", "then", "bot", "project", "worktree", "model", "param", "if"}

func newTaskEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit TASK",
		Short: "Change a task",
		Long: `Changes what its flags name, and keeps the rest. An empty --description, --project or --then clears it.
"none" removes --after, --base, --land, --if, --review-by, --model, --param, --env and the limits, and "--checks all" runs all of the project's checks again.
The schedule, --after, --max-attempts, --fix-attempts, --on-fail, --land, --squash, --children and --review-by apply at once, --unanswered from the next question,
--timeout, --token-budget, --max-cost, --checks and --env from the next execution, and the rest from the next start.
A new time turns a schedule on; --timezone, --overlap and --missed alone leave it on or off.`,
		Args: cmdutil.ArgCount(1, 1),
	}
	flags := cmd.Flags()
	flags.String("title", "", "one line that names it")
	flags.String("description", "", "what it is about")
	flags.String("instructions", "", "Markdown for the agent, or - to read it")
	flags.String("bot", "", "the name or id of the bot that does it")
	flags.String("project", "", "the name of the project to work in")
	addTaskLimits(cmd, false)
	flags.StringArray("then", nil, "a `prompt` to queue after the first, in place of those that it had; repeatable")
	addLandingFlags(cmd, false)
	addAfterFlag(cmd, ", and in place of those that it had")
	addRunFlags(cmd)
	addScheduleFlags(cmd)
	flags.Lookup("timezone").Usage = "the IANA `zone` of these times (default: the schedule's own, or else this machine's)"
	flags.Bool("no-schedule", false, "take its schedule away")
	flags.VisitAll(func(flag *pflag.Flag) { cmdutil.ScopeVariables(flags, "edit", flag.Name) })
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		ctx, taskID := cmd.Context(), args[0]
		changes, err := taskChanges(cmd, api)
		if err != nil {
			return err
		}
		instructions, err := cmdutil.ReadText(cmd, cmdutil.FlagValue(cmd, "instructions"))
		if err != nil {
			return err
		}
		staysOff, err := changeSchedule(cmd, api, taskID, changes)
		if err != nil {
			return err
		}
		if len(changes) == 0 && !flags.Changed("instructions") {
			return cmdutil.UsageErrorf("there is nothing to change; pass a flag such as --title")
		}
		if len(changes) > 0 {
			err := awaitingCondition(cmd, func() error {
				_, err := client.UpdateTask(ctx, api, taskID, changes)
				return err
			})
			if err != nil {
				return cmdutil.AsFlagError(err, timingFlag(cmd))
			}
		}
		if staysOff {
			if _, err := client.SetScheduleEnabled(ctx, api, taskID, false); err != nil {
				return fmt.Errorf("the change turned the schedule on, and it could not be turned off again: %w", err)
			}
		}
		if flags.Changed("instructions") {
			if err := setInstructions(ctx, api, taskID, instructions); err != nil {
				return err
			}
		}
		task, err := lookup.GetTask(ctx, api, taskID)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, task, func(p *term.Printer) {
			p.Linef("Changed %s.", task.Id)
			if later := cmdutil.ChangedAmong(cmd, flagsOfNextStart); len(later) > 0 && task.CurrentExecution != nil && !task.Status.Finished() {
				p.Linef("Its present run goes on without the new --%s. To use that now, stop the task and restart it.", strings.Join(later, " and --"))
			}
			if _, rescheduled := changes["schedule"]; rescheduled && task.Schedule == nil {
				p.Linef("It has no schedule now.")
			} else if rescheduled {
				printNextRuns(cmd, api, p, task)
			}
		})
	})
}

// changeSchedule adds the task's new schedule to changes, if any schedule flag is set. The server enables a schedule
// whenever it changes, so staysOff tells the caller to disable it again.
func changeSchedule(cmd *cobra.Command, api *client.Client, taskID string, changes client.TaskChanges) (staysOff bool, err error) {
	touched := cmdutil.ChangedAmong(cmd, scheduleFlags)
	if remove, _ := cmd.Flags().GetBool("no-schedule"); remove && len(touched) > 0 {
		return false, cmdutil.UsageErrorf("--no-schedule takes away what --%s changes; pass one", touched[0])
	} else if remove {
		changes["schedule"] = nil
	}
	if len(touched) == 0 {
		return false, nil
	}
	task, err := lookup.GetTask(cmd.Context(), api, taskID)
	if err != nil {
		return false, err
	}
	wanted, err := scheduleFromFlags(cmd, api, task.Schedule)
	if wanted == nil || err != nil {
		return false, err
	}
	changes["schedule"] = wanted
	return timingFlag(cmd) == "" && !task.Schedule.Enabled, nil
}

func taskChanges(cmd *cobra.Command, api *client.Client) (changes client.TaskChanges, err error) {
	changes = client.TaskChanges{}
	flags := cmd.Flags()
	if flags.Changed("title") {
		changes["title"] = cmdutil.FlagValue(cmd, "title")
	}
	if cmd.Flags().Changed("project") {
		changes["rebind"] = true
	}
	for _, name := range []string{"description", "project"} {
		if flags.Changed(name) {
			changes[name] = text.OrNil(cmdutil.FlagValue(cmd, name))
		}
	}
	limits, err := limitsFromFlags(cmd)
	if err != nil {
		return nil, err
	}
	limits.addTo(cmd, changes)
	landing, err := landingFromFlags(cmd, api)
	if err != nil {
		return nil, err
	}
	landing.addTo(cmd, changes)
	run, err := runSettingsFromFlags(cmd, api)
	if err != nil {
		return nil, err
	}
	run.addTo(cmd, changes)
	after, err := afterFromFlags(cmd, api)
	if err != nil {
		return nil, err
	}
	addChanged(cmd, changes, []flagField{{"after", "after", after}})
	if then := flags.Lookup("then"); then.Changed {
		typed := slices.DeleteFunc(then.Value.(pflag.SliceValue).GetSlice(), func(s string) bool { return s == "" })
		queued, err := cmdutil.ReadPrompts(cmd, typed...)
		if err != nil {
			return nil, err
		}
		changes["initialPretasks"] = append([]string{}, queued...)
	}
	if flags.Changed("bot") {
		changes["botId"], err = lookup.FindBot(cmd.Context(), api, cmdutil.FlagValue(cmd, "bot"))
	}
	return changes, err
}

// flagField is a flag with the API's field that it sets, and its value.
type flagField struct {
	flag, field string
	value       any
}

// addChanged puts the fields whose flags are set into an edit's changes.
func addChanged(cmd *cobra.Command, changes client.TaskChanges, fields []flagField) {
	for _, f := range fields {
		if cmd.Flags().Changed(f.flag) {
			changes[f.field] = f.value
		}
	}
}

func setInstructions(ctx context.Context, api *client.Client, taskID, content string) error {
	reply, err := client.GetInstructions(ctx, api, taskID)
	if err != nil {
		return err
	}
	if reply.Task == nil {
		return lookup.NoSuchTask(taskID)
	}
	_, err = client.UpdateInstructions(ctx, api, reply.Task.Document.Id, content)
	return err
}
