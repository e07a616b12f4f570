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
			return printLog(newView(stdout(cmd)), channel)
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

// printLog prints output in the lines in which it was written. A slow or long line comes in several messages.
func printLog(v *view, channel iter.Seq2[client.Message, error]) error {
	var unfinished strings.Builder
	flush := func() {
		v.block("", unfinished.String())
		unfinished.Reset()
	}
	for message, err := range channel {
		if err != nil {
			return err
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
	return v.err
}
