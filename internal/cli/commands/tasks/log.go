package tasks

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

func newTaskLog() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log TASK [NUMBER]",
		Short: "Print all the messages, output and checks of a task's latest execution, or of one prompt",
		Long:  "NUMBER is a prompt's number in the task's latest session, or in the session whose id is given as TASK.",
		Args:  cmdutil.ArgCount(1, 2),
	}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		source, err := findLog(cmd.Context(), api, args)
		if err != nil {
			return err
		}
		if !cmdutil.WantsJSON(cmd) {
			return source.show(cmd, api)
		}
		messages := []client.Message{}
		for message, err := range source.messages {
			if err != nil {
				return err
			}
			messages = append(messages, message)
		}
		return term.Stdout(cmd).JSON(messages)
	})
}

// logSource is what "task log" prints.
type logSource struct {
	messages iter.Seq2[client.Message, error]
	// executionID is empty for a prompt that ran outside Errand.
	executionID string
}

func findLog(ctx context.Context, api *client.Client, args []string) (*logSource, error) {
	if len(args) == 1 {
		taskID, err := lookup.TaskIDFor(ctx, api, args[0])
		if err != nil {
			return nil, err
		}
		executionID, err := lookup.LatestExecutionID(ctx, api, taskID)
		return &logSource{api.Messages(ctx, executionID), executionID}, err
	}
	session, err := lookup.FindSession(ctx, api, args[0])
	if err != nil {
		return nil, err
	}
	q, err := lookup.ReadQueue(ctx, api, session.Id)
	if err != nil {
		return nil, err
	}
	p, err := q.Find(args[1])
	if err != nil {
		return nil, err
	}
	if p.SubtaskID == nil {
		return nil, fmt.Errorf("prompt %d has not run yet, so it has no log", p.Number)
	}
	return &logSource{api.PromptMessages(ctx, *p.SubtaskID), text.Of(p.ExecutionID)}, nil
}

// show prints the messages for people, with what the execution's rules and sandbox did, its reply and its checks.
func (s *logSource) show(cmd *cobra.Command, api *client.Client) error {
	ctx, v := cmd.Context(), view.NewExecution(term.Stdout(cmd))
	if s.executionID == "" {
		return printLog(v, s.messages)
	}
	answers, err := lookup.RuleAnswers(ctx, api, s.executionID)
	if err != nil {
		return err
	}
	turn, err := lookup.GetTurn(ctx, api, s.executionID)
	if err != nil {
		return err
	}
	outputs, err := lookup.BadCheckOutputs(ctx, api, s.executionID, turn.Checks)
	if err != nil {
		return err
	}
	if err := printLog(v, s.messages, answers...); err != nil {
		return err
	}
	v.BlockedHosts(cmdutil.HintFunc(cmd), turn.BlockedHosts...)
	v.Summary(&turn.Execution)
	v.Checks(s.executionID, turn.Checks, outputs)
	v.ChangedTests(turn.ChangedTests)
	if turn.Landing != nil && turn.Error != nil {
		v.Block("", turn.Error.Message)
	}
	if len(turn.Subtasks.Nodes) > 0 && turn.Continues != nil {
		if p := lookup.NewPrompt(&turn.Subtasks.Nodes[0]); p.Continues != nil {
			command := fmt.Sprintf("task log %s %d", turn.Session.Id, *p.Continues)
			term.Stderr(cmd).Linef("This follows the failed checks of prompt %d. For its log: %s", *p.Continues, cmdutil.Hint(cmd, command))
		}
	}
	return v.Err
}

// printLog prints an execution's messages. It joins the pieces of a log line, since a long or slowly written line
// arrives in several messages.
func printLog(v *view.Execution, channel iter.Seq2[client.Message, error], answers ...client.Asked) error {
	var unfinished strings.Builder
	flush := func() {
		v.Block("", unfinished.String())
		unfinished.Reset()
	}
	for message, err := range channel {
		if err != nil {
			return err
		}
		if before, rest := lookup.SplitAnswers(answers, message.CreatedAt); len(before) > 0 {
			flush()
			v.RuleAnswers(before)
			answers = rest
		}
		if message.Kind != client.MessageKindLog {
			flush()
			v.Message(&message)
			continue
		}
		end := strings.LastIndexByte(message.Body, '\n') + 1
		if end > 0 {
			unfinished.WriteString(message.Body[:end])
			flush()
		}
		unfinished.WriteString(message.Body[end:])
	}
	flush()
	v.RuleAnswers(answers)
	return v.Err
}
