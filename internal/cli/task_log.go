package cli

import (
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

func newTaskLog() *cobra.Command {
	cmd := &cobra.Command{Use: "log TASK", Short: "Print all the messages and output of a task's latest execution", Args: takes(1, 1)}
	return onTask(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		executionID, err := latestExecution(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		channel := api.Messages(cmd.Context(), executionID)
		if !wantsJSON(cmd) {
			return showLog(cmd, api, executionID, channel)
		}
		messages := []client.Message{}
		for message, err := range channel {
			if err != nil {
				return err
			}
			messages = append(messages, message)
		}
		return stdout(cmd).json(messages)
	})
}

// showLog prints an execution's messages for people, with what its rules and its sandbox did.
func showLog(cmd *cobra.Command, api *client.Client, executionID string, channel iter.Seq2[client.Message, error]) error {
	answers, err := ruleAnswers(cmd.Context(), api, executionID)
	if err != nil {
		return err
	}
	turn, err := getTurn(cmd.Context(), api, executionID)
	if err != nil {
		return err
	}
	v := newView(stdout(cmd))
	if err := printLog(v, channel, answers...); err != nil {
		return err
	}
	v.blockedHosts(hintFor(cmd), turn.BlockedHosts...)
	return v.err
}

// printLog prints output in the lines in which it was written. A slow or long line comes in several messages.
func printLog(v *view, channel iter.Seq2[client.Message, error], answers ...client.Asked) error {
	var unfinished strings.Builder
	flush := func() {
		v.block("", unfinished.String())
		unfinished.Reset()
	}
	for message, err := range channel {
		if err != nil {
			return err
		}
		if before, rest := splitAnswers(answers, message.CreatedAt); len(before) > 0 {
			flush()
			v.ruleAnswers(before)
			answers = rest
		}
		if message.Kind != client.MessageKindLog {
			flush()
			v.message(&message)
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
	v.ruleAnswers(answers)
	return v.err
}
