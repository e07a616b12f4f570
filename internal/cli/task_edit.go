package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/text"
)

func newTaskEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit TASK",
		Short: "Change a task",
		Long:  "Changes what its flags name, from the task's next start. An empty --description, --project or --then clears it.",
		Args:  takes(1, 1),
	}
	flags := cmd.Flags()
	flags.String("title", "", "one line that names it")
	flags.String("description", "", "what it is about")
	flags.String("instructions", "", "Markdown for the agent, or - to read it")
	flags.String("bot", "", "the name or id of the bot that does it")
	flags.String("project", "", "the name of the project to work in")
	flags.Duration("timeout", 0, "how long it may work, such as 30m")
	flags.StringArray("then", nil, "a `prompt` to queue after the first, in place of those that it had; repeatable")
	flags.Bool("worktree", false, worktreeUsage+"; --worktree=false turns it off")
	scopeVariables(flags, "edit", "title", "description", "instructions", "bot", "project", "timeout", "then", "worktree")
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		ctx, taskID := cmd.Context(), args[0]
		changes, err := taskChanges(cmd, api)
		if err != nil {
			return err
		}
		instructions, err := readText(cmd, flagValue(cmd, "instructions"))
		if err != nil {
			return err
		}
		if len(changes) == 0 && !flags.Changed("instructions") {
			return usagef("there is nothing to change; pass a flag such as --title")
		}
		if len(changes) > 0 {
			if _, err := client.UpdateTask(ctx, api, taskID, changes); err != nil {
				return err
			}
		}
		if flags.Changed("instructions") {
			if err := setInstructions(ctx, api, taskID, instructions); err != nil {
				return err
			}
		}
		task, err := getTask(ctx, api, taskID)
		if err != nil {
			return err
		}
		return show(cmd, task, func(p *printer) { p.linef("Changed %s.", task.Id) })
	})
}

func taskChanges(cmd *cobra.Command, api *client.Client) (changes client.TaskChanges, err error) {
	changes = client.TaskChanges{}
	flags := cmd.Flags()
	if flags.Changed("title") {
		changes["title"] = flagValue(cmd, "title")
	}
	for _, name := range []string{"description", "project"} {
		if flags.Changed(name) {
			changes[name] = text.OrNil(flagValue(cmd, name))
		}
	}
	if timeout, _ := flags.GetDuration("timeout"); flags.Changed("timeout") {
		if changes["timeoutSeconds"], err = seconds("timeout", timeout); err != nil {
			return nil, err
		}
	}
	if worktree, _ := flags.GetBool("worktree"); flags.Changed("worktree") {
		changes["worktree"] = worktree
	}
	if then := flags.Lookup("then"); then.Changed {
		typed := slices.DeleteFunc(then.Value.(pflag.SliceValue).GetSlice(), func(s string) bool { return s == "" })
		queued, err := readPrompts(cmd, typed...)
		if err != nil {
			return nil, err
		}
		changes["initialPretasks"] = append([]string{}, queued...)
	}
	if flags.Changed("bot") {
		changes["botId"], err = findBot(cmd.Context(), api, flagValue(cmd, "bot"))
	}
	return changes, err
}

func setInstructions(ctx context.Context, api *client.Client, taskID, content string) error {
	reply, err := client.GetInstructions(ctx, api, taskID)
	if err != nil {
		return err
	}
	if reply.Task == nil {
		return noSuchTask(taskID)
	}
	_, err = client.UpdateInstructions(ctx, api, reply.Task.Document.Id, content)
	return err
}
