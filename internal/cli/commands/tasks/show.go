package tasks

import (
	"context"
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

// taskDetails is what "task show" prints.
type taskDetails struct {
	Task         *client.Task      `json:"task"`
	Instructions string            `json:"instructions"`
	Questions    []client.Question `json:"questions"`
	Files        []client.File     `json:"files"`
	// InitialPretasks are queued in each new session. Queue is the latest session, and null before the first.
	InitialPretasks []string      `json:"initialPretasks"`
	Queue           *lookup.Queue `json:"queue"`
	// SkippedRuns are the latest slots that got no run, newest first.
	SkippedRuns []skippedRun `json:"skippedRuns"`

	// Family is the latest session's child tasks and review, and null before the first.
	Family *client.SessionFamily `json:"family"`

	checkOutputs map[string]string
	related      []client.RelatedTask
}

func newTaskShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show TASK", Short: "Show a task, with its schedule, steps, open questions, files and queue", Args: cmdutil.ArgCount(1, 1)}
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		details, err := getDetails(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, details, func(p *term.Printer) {
			details.print(p, cmdutil.HintFunc(cmd))
		})
	})
}

func getDetails(ctx context.Context, api *client.Client, taskID string) (d *taskDetails, err error) {
	d = &taskDetails{Files: []client.File{}}
	if d.Task, err = lookup.GetTask(ctx, api, taskID); err != nil {
		return nil, err
	}
	reply, err := client.GetInstructions(ctx, api, taskID)
	if err != nil {
		return nil, err
	}
	if reply.Task != nil {
		d.Instructions, d.InitialPretasks = reply.Task.Document.CurrentVersion.Content, reply.Task.InitialPretasks
	}
	if d.Questions, err = api.Questions(ctx, &taskID); err != nil {
		return nil, err
	}
	if d.related, err = relatedTasks(ctx, api, taskID); err != nil {
		return nil, err
	}
	d.SkippedRuns = []skippedRun{}
	if d.Task.Schedule != nil {
		skipped, err := skippedRuns(ctx, api, &taskID, client.NoLimit)
		if err != nil {
			return nil, err
		}
		d.SkippedRuns = append(d.SkippedRuns, skipped[taskID]...)
	}
	if execution := d.Task.CurrentExecution; execution != nil {
		if d.Files, err = api.Files(ctx, execution.Id); err != nil {
			return nil, err
		}
		if d.checkOutputs, err = lookup.BadCheckOutputs(ctx, api, execution.Id, execution.Checks); err != nil {
			return nil, err
		}
		family, err := client.GetSessionFamily(ctx, api, execution.Session.Id)
		if err != nil {
			return nil, err
		}
		d.Family = family.Session
		if d.Queue, err = lookup.ReadQueue(ctx, api, execution.Session.Id); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// print prints the details. commandLine builds the command lines to suggest.
func (d *taskDetails) print(p *term.Printer, commandLine func(string) string) {
	task, hint := d.Task, cmdutil.HinterFor(d.Task.Id, commandLine)
	var actions []string
	for _, action := range task.AllowedActions {
		actions = append(actions, term.EnumText(action))
	}
	p.Linef("%s\n", p.Bold(task.Title))
	p.Table(slices.DeleteFunc(slices.Concat([][]string{
		{"ID", task.Id},
		{"Status", term.EnumText(task.Status)},
		{"Waiting for", view.WaitFor(task.CurrentExecution, hint).String()},
	}, dependencyRows(task, d.related), triggerRows(task.Trigger), scheduleRows(task, hint), queuedAndSkippedRows(task, d.SkippedRuns), [][]string{
		{"Bot", task.Bot.Name},
		{"Project", text.Of(task.Project)},
		{"Worktree", map[bool]string{true: "one for each session"}[task.Worktree]},
		{"Sandbox", view.DescribeSandbox(task.CurrentExecution)},
	}, runRows(task, d.Family), landingRows(task), limitRows(task), [][]string{
		{"Created", term.RelativeTime(&task.CreatedAt, "") + " by " + task.Creator.Name},
		{"You can", strings.Join(actions, ", ")},
	}), func(row []string) bool { return row[1] == "" }))
	for _, part := range [][2]string{{"Description", text.Of(task.Description)}, {"Instructions", d.Instructions}} {
		if part[1] != "" {
			p.Linef("\n%s", p.Bold(part[0]))
			p.Block("  ", part[1])
		}
	}
	execution := task.CurrentExecution
	if execution == nil {
		for _, queued := range d.InitialPretasks {
			p.Linef("\n%s", p.Bold("Then"))
			p.Block("  ", queued)
		}
		return
	}
	p.Linef("\n%s", p.Bold("Latest execution"))
	v := view.NewExecution(p)
	v.Origin(execution, task.MaxAttempts)
	for _, step := range execution.Steps {
		v.StepLine(step)
	}
	for _, question := range d.Questions {
		v.Question(&question)
		p.Linef("  %s", p.Faint(question.Id))
	}
	v.BlockedHosts(commandLine, execution.BlockedHosts...)
	v.Files(d.Files...)
	v.Brief = true
	v.Checks(execution.Id, execution.Checks, d.checkOutputs)
	if task.Status.Finished() {
		v.Result(execution)
	}
	p.Linef("\n%s  %s", p.Bold("Queue"), p.Faint(d.Queue.Session.Id))
	view.PromptList(p, d.Queue, d.Queue.Works())
	if execution.WaitingFor == nil { // Otherwise the "Waiting for" row has already explained it.
		view.WhyIdle(p, d.Queue, hint)
	}
	view.Landing(p, d.Queue, hint)
}
