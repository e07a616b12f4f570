package tasks

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

func addAfterFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringArray("after", nil, "a `task` that must be done before this one starts; repeatable"+usage)
}

// afterFromFlags returns the ids that --after names. An empty value is refused, because it is most often the
// output of a command that failed, and the task would start without waiting.
func afterFromFlags(cmd *cobra.Command, api *client.Client) ([]string, error) {
	values, _ := cmd.Flags().GetStringArray("after")
	if cmd.Flags().Changed("after") && (len(values) == 0 || slices.ContainsFunc(values, func(v string) bool { return len(splitList(v)) == 0 })) {
		return nil, cmdutil.UsageErrorf("--after is empty; give a task's id, or none")
	}
	taskIDs := []string{}
	for _, name := range splitList(strings.Join(values, " ")) {
		if cmdutil.IsNone(name) {
			continue
		}
		taskID, err := lookup.TaskIDFor(cmd.Context(), api, name)
		if err != nil {
			return nil, cmdutil.UsageErrorf("--after: %w", err)
		}
		taskIDs = append(taskIDs, taskID)
	}
	return taskIDs, nil
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// relatedTasks returns the task's dependency graph.
func relatedTasks(ctx context.Context, api *client.Client, taskID string) ([]client.RelatedTask, error) {
	reply, err := client.GetDependencyGraph(ctx, api, taskID)
	if err != nil || reply.Task == nil {
		return nil, err
	}
	return reply.Task.DependencyGraph, nil
}

// dependencyRows returns a label and value row for each task that the task waits for, and each that waits for it.
func dependencyRows(task *client.Task, related []client.RelatedTask) (rows [][]string) {
	describe := func(t client.RelatedTask) string {
		return t.Id + "  " + term.Shorten(t.Title, 50) + " (" + term.EnumText(t.Status) + ")"
	}
	for _, taskID := range task.After {
		value := taskID + " (deleted, or hidden from this token)"
		if i := slices.IndexFunc(related, func(t client.RelatedTask) bool { return t.Id == taskID }); i >= 0 {
			value = describe(related[i])
		}
		rows = append(rows, []string{"After", value})
	}
	for _, t := range related {
		if slices.Contains(t.After, task.Id) {
			rows = append(rows, []string{"Before", describe(t)})
		}
	}
	return rows
}
