package tasks

import (
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

func newTaskLog() *cobra.Command {
	cmd := &cobra.Command{Use: "log TASK", Short: "Print all the messages and output of a task's latest execution", Args: cmdutil.ArgCount(1, 1)}
	return lookup.WithTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		executionID, err := lookup.LatestExecutionID(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		channel := api.Messages(cmd.Context(), executionID)
		if !cmdutil.WantsJSON(cmd) {
			return showLog(cmd, api, executionID, channel)
		}
		messages := []client.Message{}
		for message, err := range channel {
			if err != nil {
				return err
			}
			messages = append(messages, message)
		}
		return term.Stdout(cmd).JSON(messages)
	})
}

// showLog prints an execution's messages for people, with what its rules and its sandbox did.
func showLog(cmd *cobra.Command, api *client.Client, executionID string, channel iter.Seq2[client.Message, error]) error {
	answers, err := lookup.RuleAnswers(cmd.Context(), api, executionID)
	if err != nil {
		return err
	}
	turn, err := lookup.GetTurn(cmd.Context(), api, executionID)
	if err != nil {
		return err
	}
	v := view.NewExecution(term.Stdout(cmd))
	if err := printLog(v, channel, answers...); err != nil {
		return err
	}
	v.BlockedHosts(cmdutil.HintFunc(cmd), turn.BlockedHosts...)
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
