package load

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// The keywords that a prompt uses to instruct the agent. agent.sh understands them too.
const (
	step    = "step"
	say     = "say"
	slow    = "slow"
	ask     = "ask"
	deliver = "deliver"
	// fail asks for a retry, and vanish lets the lease expire. Both apply only to a first attempt.
	fail   = "fail"
	vanish = "vanish"
)

// words lists the keywords in the order in which they appear in a prompt, each with how often it is used.
var words = []struct {
	word    string
	percent int
}{{step, 25}, {say, 25}, {slow, 15}, {ask, 12}, {deliver, 12}, {fail, 3}, {vanish, 2}}

// job is an execution that one of the load's own bots works on.
type job struct {
	*Load
	agent, id, secret, prompt string
	isRetry                   bool
	// listens is whether the agent reads its messages from the API.
	listens bool
}

func (j *job) note(act history.Act, text string) {
	j.recorder.With(func(h *history.History) {
		h.Ledger = append(h.Ledger, history.Entry{Agent: j.agent, Execution: j.id, Act: act, Text: text})
	})
}

// report sends a write whose key includes this execution's id, and reports whether the execution is still running.
func (j *job) report(ctx context.Context, op history.Op, call string, file *upload) (history.Write, bool) {
	w := history.Write{Op: op, Key: string(op) + ":" + j.id, Execution: j.id}
	r := request{token: j.secret, variables: object{"id": j.id, "key": w.Key}, file: file}
	declared := "$id: ID!, $key: String!"
	if file != nil {
		declared, r.variables["file"], file.name = declared+", $file: Upload!", nil, "upload"
	}
	r.query = "mutation (" + declared + ") { " + string(op) + call + " }"
	w = j.write(ctx, w, r)
	return w, w.Outcome == history.Acknowledged
}

// work does what the prompt says, until it is done or the execution is over.
func (j *job) work(ctx context.Context) {
	j.note(history.Began, j.prompt)
	for word := range strings.FieldsSeq(j.prompt) {
		if !j.do(ctx, word) {
			return
		}
	}
	j.note(history.Ended, j.prompt)
	j.report(ctx, history.Finish, `(input: {executionId: $id, outcome: COMPLETED, summary: $key}) { execution { made: id } }`, nil)
}

func (j *job) do(ctx context.Context, word string) (goOn bool) {
	switch {
	case word == step:
		_, goOn = j.report(ctx, history.Step, `(executionId: $id, steps: [{orderIndex: 0, title: $key, status: IN_PROGRESS}]) { execution { id } }`, nil)
	case word == say:
		_, goOn = j.report(ctx, history.Say, `(executionId: $id, messages: [{body: $key, idempotencyKey: $key}]) { execution { id } }`, nil)
	case word == deliver:
		_, goOn = j.report(ctx, history.Deliver, `(input: {executionId: $id, file: $file, fileName: $key, idempotencyKey: $key}) { deliverable { made: id } }`,
			&upload{variable: "file", content: bytes.Repeat([]byte(j.id), 3000)})
	case word == ask:
		w, asked := j.report(ctx, history.Ask, `(input: {executionId: $id, prompt: $key, idempotencyKey: $key}) { intervention { made: id } }`, nil)
		goOn = asked && j.listen(ctx, w.Result)
	case word == slow:
		goOn = j.listen(ctx, "")
	case word == fail && !j.isRetry:
		j.note(history.GaveUp, j.prompt)
		j.report(ctx, history.Finish, `(input: {executionId: $id, outcome: FAILED, summary: $key, error: {message: "as told", retryable: true}}) {
			execution { made: id } }`, nil)
	default:
		goOn = word != vanish || j.isRetry
	}
	return goOn
}

// listen receives messages until the execution is not halted and its question, if there is one, is answered.
func (j *job) listen(ctx context.Context, questionID string) (goOn bool) {
	for pause(ctx, 400*time.Millisecond) {
		var data struct {
			Execution struct {
				IsHalted      bool
				CompletedAt   *time.Time
				Messages      history.Nodes[history.Message]
				Interventions history.Nodes[history.Question]
			}
		}
		ok := j.read(ctx, j.secret, `query ($id: ID!) { execution(id: $id) { isHalted completedAt
			messages(undelivered: true, first: 50) { nodes { id body } }
			interventions(status: RESOLVED) { nodes { id response { message } } } } }`, object{"id": j.id}, &data)
		e := data.Execution
		if !ok || e.CompletedAt != nil {
			return false
		}
		if e.IsHalted {
			continue
		}
		for _, m := range e.Messages.Nodes {
			if j.listens && !j.hear(ctx, m.ID, m.Body) {
				return false
			}
		}
		for _, q := range e.Interventions.Nodes {
			if q.ID == questionID {
				j.note(history.Got, q.Response.Message)
				return true
			}
		}
		if questionID == "" {
			return true
		}
	}
	return false
}

// hear acknowledges a message, and acts on it only if the acknowledgement succeeds.
func (j *job) hear(ctx context.Context, messageID, body string) bool {
	_, err := j.call(ctx, request{
		token: j.secret, query: `mutation ($id: ID!) { acknowledgeMessage(id: $id) { message { id } } }`, variables: object{"id": messageID},
		refusals: []string{conflict, "NOT_FOUND"}, // the execution is over, or the message has moved on to a retry
	})
	if err == nil {
		j.note(history.Heard, body)
	}
	return err == nil
}
