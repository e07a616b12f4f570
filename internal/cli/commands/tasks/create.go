package tasks

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// taskFlags are the settings of a new task that "run" and "task create" share.
type taskFlags struct {
	bot, project, key string
	then              []string
	// baseNote says which base a scheduled task was given.
	baseNote string
}

func addTaskFlags(cmd *cobra.Command) *taskFlags {
	f := &taskFlags{}
	cmd.Flags().StringVar(&f.bot, "bot", "", "the name or id of the bot that does it (default: the only bot)")
	cmd.Flags().StringVar(&f.project, "project", "", "the name of the project to work in (default: the runner's only one)")
	addTaskLimits(cmd, true)
	cmd.Flags().StringArrayVar(&f.then, "then", nil, "a `prompt` to queue after the first; repeatable")
	addLandingFlags(cmd, true)
	addAfterFlag(cmd, "")
	addRunFlags(cmd)
	cmd.Flags().StringVar(&f.key, "key", "", "an idempotency `key`: for 30 days, the same key gives the first task again and creates no other")
	cmdutil.ScopeVariables(cmd.Flags(), "task", "after", "key")
	return f
}

// create completes input from the flags, and creates the task.
func (f *taskFlags) create(cmd *cobra.Command, api *client.Client, input client.CreateTaskInput) (*client.Task, error) {
	limits, err := limitsFromFlags(cmd)
	if err != nil {
		return nil, err
	}
	landing, err := landingFromFlags(cmd, api)
	if err != nil {
		return nil, err
	}
	run, err := runSettingsFromFlags(cmd, api)
	if err != nil {
		return nil, err
	}
	input.Model, input.Parameters, input.Variables = run.model, run.parameters, run.variables
	input.Condition, input.MaxChildren, input.ReviewerId = run.condition, run.maxChildren, run.reviewerID
	if input.After, err = afterFromFlags(cmd, api); err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("key") && text.Blank(f.key) {
		return nil, cmdutil.UsageErrorf("--key is empty; give a text that is the same each time this job runs, or leave it out")
	}
	if input.BotId, err = lookup.FindBot(cmd.Context(), api, f.bot); err != nil {
		return nil, err
	}
	input.Project, input.Worktree, input.IdempotencyKey = text.OrNil(f.project), landing.worktree, cmp.Or(f.key, client.NewKey())
	input.TimeoutSeconds, input.MaxAttempts, input.TokenBudget = limits.timeoutSeconds, limits.maxAttempts, limits.tokenBudget
	input.MaxCostUsd, input.UnansweredSeconds = limits.maxCostUSD, limits.unansweredSeconds
	input.Checks, input.FixAttempts, input.OnCheckFailure = limits.checks, limits.fixAttempts, limits.onFail
	input.Base, input.Land, input.Squash, input.MaxRounds = landing.base, landing.land, landing.squash, landing.maxRounds
	if f.baseNote, err = fixScheduledBase(cmd, api, &input); err != nil {
		return nil, err
	}
	var reply *client.CreateTaskResponse
	err = awaitingCondition(cmd, func() (err error) {
		reply, err = client.CreateTask(cmd.Context(), api, input)
		return err
	})
	return &reply.Result.Task, cmdutil.AsFlagError(err, timingFlag(cmd))
}

func newTaskCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create TITLE",
		Short: "Create a task, and print its id",
		Long:  "Creates a task. It runs at once only with --start, and by itself with " + anyTimingFlag + ".",
		Example: `  errand task create "Upgrade the linter" --instructions - --start < plan.md
  errand task create "Triage new issues" --weekly "mon 9:00" --token-budget 200k`,
		Args: cmdutil.ArgCount(1, 1),
	}
	description := cmd.Flags().String("description", "", "what it is about")
	instructions := cmd.Flags().String("instructions", "", "Markdown for the agent, or - to read it (default: the description, or else the title)")
	start := cmd.Flags().Bool("start", false, "start it at once")
	flags := addTaskFlags(cmd)
	addScheduleFlags(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		content, err := cmdutil.ReadText(cmd, *instructions)
		if err != nil {
			return err
		}
		queued, err := cmdutil.ReadPrompts(cmd, flags.then...)
		if err != nil {
			return err
		}
		schedule, err := scheduleFromFlags(cmd, api, nil)
		if err != nil {
			return err
		}
		task, err := flags.create(cmd, api, client.CreateTaskInput{
			Title: args[0], Description: text.OrNil(*description), Instructions: text.OrNil(content), InitialPretasks: queued,
			Schedule: schedule, Start: *start,
		})
		if err != nil {
			return err
		}
		if flags.baseNote != "" {
			term.Stderr(cmd).Linef("%s", flags.baseNote)
		}
		return cmdutil.Show(cmd, task, func(p *term.Printer) {
			p.Linef("%s", task.Id)
			printNextRuns(cmd, api, term.Stderr(cmd), task)
		})
	})
}
