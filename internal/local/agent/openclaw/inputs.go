package openclaw

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/local/agent"
)

const runIDPrefix = "errand."

// input is a message that the agent must receive exactly once.
type input struct {
	// id is the id of a prompt or a question, so it is the same in every attempt.
	id, text string
	// further is whether [agent.Host.Began] must be called when the agent starts on it.
	further bool
}

// resetCommand matches text that the gateway would treat as a command to forget the conversation.
var resetCommand = regexp.MustCompile(`(?i)^\s*/(new|reset)(\s|$)`)

func promptInput(p agent.Prompt, further bool) input {
	words := p.WithPaths()
	if resetCommand.MatchString(words) || strings.TrimSpace(words) == "" {
		words = "The prompt is:\n" + words
	}
	return input{id: p.ID, text: words, further: further}
}

func cutOffInput() input { return input{id: rand.Text(), text: agent.CutOff} }

func answerInput(q *agent.Settled) input {
	var b strings.Builder
	fmt.Fprintf(&b, "You asked: %q\n", q.Prompt)
	switch {
	case q.Answer == nil:
		b.WriteString("The question was closed without an answer. That is no approval. Ask again if you cannot do without one.")
		return input{id: q.ID, text: b.String()}
	case q.Expired && q.Answer.Message != "": // The task declines unanswered questions, and the message says what to do.
		b.WriteString(q.Answer.Message)
		return input{id: q.ID, text: b.String()}
	case q.Expired:
		b.WriteString("Nobody answered in time, so its default applies.")
	default:
		b.WriteString("A person has answered.")
	}
	if q.Answer.Action != "" {
		b.WriteString("\nChoice: " + q.Answer.Action)
	}
	if q.Answer.Message != "" {
		b.WriteString("\nWords: " + q.Answer.Message)
	}
	return input{id: q.ID, text: b.String()}
}

// newRunID returns an id for one try at sending an input. The gateway uses it as an idempotency key, and stores it in
// the transcript. The input's id alone would not work, since the gateway answers a repeated key with the first result,
// even an abort.
func (in input) newRunID() string { return runIDPrefix + in.id + "." + rand.Text() }

// inputID returns the id of the input that a message carries, if any.
func (m message) inputID() (string, bool) {
	rest, ours := strings.CutPrefix(m.Meta.IdempotencyKey, runIDPrefix)
	end := strings.LastIndexByte(rest, '.')
	if !ours || end < 0 || m.Role != "user" {
		return "", false
	}
	return rest[:end], true
}

// settledID returns the id of the question whose outcome a tool result contains, as it does if the agent waited in ask_human.
func (b block) settledID() (string, bool) {
	if errandTool(b.ToolName) != "ask_human" {
		return "", false
	}
	var asked struct{ QuestionID, Status string }
	_, result, _ := strings.Cut(b.Content.text(), "{") // The gateway may wrap the JSON in text.
	err := json.NewDecoder(strings.NewReader("{" + result)).Decode(&asked)
	return asked.QuestionID, err == nil && asked.QuestionID != "" && asked.Status != "PENDING"
}

// briefing is added to the agent's system prompt. The gateway keeps it for one turn only.
func briefing(executionID, dir string) string {
	return fmt.Sprintf(`This work comes from Errand.
Execution id: %s
Project directory: %q
Work in that directory: give it as the workdir of commands, and use absolute paths for files.
Commands and subagents that still run when you end your turn are ended, so wait for those that matter.
If you have Errand's tools, pass that execution id, and no earlier one, as executionId. report_steps shows your plan, and deliver_file hands in a file.
To ask a person, call ask_human with waitSeconds 0 and end your turn. The answer comes as the next message.
Do not call finish_task: your last message is the result.`, executionID, dir)
}
