package mcprelay

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/client"
)

const (
	// waitSeconds is the length of one long poll, and therefore the interval between progress notifications.
	waitSeconds = 25
	// askPause is the pause between polls. It prevents a busy loop when a server that is shutting down answers immediately.
	askPause = 100 * time.Millisecond
)

// errUnanswered has the code Conflict so that the question is asked again in the retry, since a question is closed
// unanswered when its attempt fails.
var errUnanswered = &client.Error{Code: client.Conflict, Message: "the question was closed with no answer, which is not approval"}

// askAndWait makes ask_human block until there is an answer. If the MCP client gives up, the question stays open.
// Asking it again then waits on the same question, or returns the answer that has arrived meanwhile.
func (r *relay) askAndWait(tool *sdk.Tool) callHandler {
	tool.Description = `Asks the people who follow this task, when you need a decision, an approval or a fact that you cannot find out, ` +
		`and waits for the answer, however long that takes. An error or a timeout is never approval: ask the same again to keep waiting.`
	inputOf(tool).drop("questionId", "waitSeconds")
	inputOf(tool).require("question")
	var pendingKeys sync.Map // idempotency keys, by question, until the MCP client has received the outcome
	return func(ctx context.Context, request *sdk.CallToolRequest, args arguments) (result *sdk.CallToolResult, err error) {
		var actions []string
		var choices secret.Choices
		if json.Unmarshal(args["actions"], &actions) == nil && len(actions) > 0 { // The server refuses any other form.
			choices = r.Execution.Masker.MaskChoices(actions)
			args.set("actions", choices.Shown)
		}
		question := fmt.Sprintf("%q %q", args.text("question"), actions)
		key, _ := pendingKeys.LoadOrStore(question, client.NewKey())
		defer func() {
			if ctx.Err() == nil {
				pendingKeys.CompareAndDelete(question, key)
			}
		}()
		args.set("idempotencyKey", key)
		args.set("waitSeconds", waitSeconds)
		var waits float64
		err = r.do(ctx, func(token string) (err error) {
			for {
				var asked struct {
					Status client.InterventionStatus
					Answer *struct{}
					// Declined tells the agent to go on, after the task's deadline for answers.
					Declined string
				}
				switch result, err = r.callTool(ctx, token, tool.Name, args, &asked); {
				case err != nil || asked.Answer != nil || asked.Declined != "":
					return err
				case asked.Status != client.InterventionStatusPending:
					return errUnanswered
				}
				if progress := request.Params.GetProgressToken(); progress != nil {
					waits++
					_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
						ProgressToken: progress, Progress: waits, Message: "Waiting for a person's answer",
					})
				}
				select {
				case <-time.After(askPause):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		})
		if err != nil {
			return nil, err
		}
		return withActionAsGiven(result, choices), nil
	}
}

// withActionAsGiven undoes the masking of the action that a person chose.
func withActionAsGiven(result *sdk.CallToolResult, choices secret.Choices) *sdk.CallToolResult {
	var asked, answer arguments
	structured, _ := result.StructuredContent.(json.RawMessage)
	if json.Unmarshal(structured, &asked) != nil || json.Unmarshal(asked["answer"], &answer) != nil {
		return result
	}
	given := choices.Given(answer.text("action"))
	if given == answer.text("action") {
		return result
	}
	answer.set("action", given)
	asked.set("answer", answer)
	structured, _ = json.Marshal(asked)
	return resultOf(string(structured), structured)
}
