//go:build linux || darwin

package release

import (
	"maps"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/command"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// run is a task, and an execution of it.
type run struct {
	task, document, session, execution, subtask string
	agent                                       *apptest.Client
}

func with(base, more vars) vars {
	maps.Copy(base, more)
	return base
}

// mutate calls a mutation that takes one input, and returns the value at a path in its result.
func mutate(c *apptest.Client, name string, input vars, path string) string {
	inputType := schema.Mutation.Fields.ForName(name).Arguments.ForName("input").Type.String()
	fields := strings.ReplaceAll(path, ".", " { ") + strings.Repeat(" }", strings.Count(path, "."))
	return c.Do("mutation($input: "+inputType+") { "+name+"(input: $input) { "+fields+" } }", vars{"input": input}).Get(name + "." + path).Str
}

// call calls a mutation whose arguments are written out, with the given id as $id.
func call(c *apptest.Client, id, mutation string) {
	c.Do("mutation($id: ID!) { "+mutation+" { __typename } }", vars{"id": id})
}

func (in *installation) create(input vars) run {
	return in.latest(mutate(in.Admin, "createTask", with(vars{"title": "A task"}, input), "task.id"))
}

func (in *installation) latest(taskID string) run {
	task := in.Admin.Do(`query($id: ID!) { task(id: $id) { document { id } currentExecution { id session { id } subtasks { nodes { id } } } } }`,
		vars{"id": taskID}).Get("task")
	return run{
		task: taskID, document: task.Get("document.id").Str, session: task.Get("currentExecution.session.id").Str,
		execution: task.Get("currentExecution.id").Str, subtask: task.Get("currentExecution.subtasks.nodes.0.id").Str,
	}
}

// claim makes the bot claim a task's latest execution.
func (in *installation) claim(taskID string) run {
	secret := mutate(in.As(in.Names["botToken"]), "claimExecution", vars{"executionId": in.latest(taskID).execution}, "secret")
	r := in.latest(taskID)
	r.agent = in.As(secret)
	return r
}

// begin starts a task of the bot's, which claims it.
func (in *installation) begin(input vars) run {
	return in.claim(in.create(with(vars{"botId": in.Names["bot"], "start": true}, input)).task)
}

func (in *installation) ask(r run, input vars) string {
	asked := vars{"executionId": r.execution, "prompt": "Go on?", "actions": []vars{{"label": "Yes", "value": "yes"}, {"label": "No", "value": "no"}}}
	return mutate(r.agent, "requestIntervention", with(asked, input), "intervention.id")
}

func (in *installation) resolve(questionID string) {
	call(in.Admin, questionID, `resolveIntervention(id: $id, input: {action: "yes", message: "Carefully"})`)
}

func (in *installation) finish(r run, input vars) {
	mutate(r.agent, "finishExecution", with(vars{"executionId": r.execution}, input), "execution.id")
}

// await waits until some fields of a task are exactly this JSON.
func (in *installation) await(taskID, fields, want string) {
	agenttest.Eventually(in.t, want, func() bool {
		return in.Admin.Do(`query($id: ID!) { task(id: $id) { `+fields+` } }`, vars{"id": taskID}).Get("task").Raw == want
	})
}

func (in *installation) undo(taskID string, index int) {
	subtask := in.Admin.Do(`query($id: ID!, $index: Int!) { session(id: $id) { subtask(index: $index) { id } } }`,
		vars{"id": in.latest(taskID).session, "index": index}).Get("session.subtask.id").Str
	call(in.Admin, subtask, `revertSubtask(id: $id)`)
	in.await(taskID, "currentExecution { trigger status }", `{"currentExecution":{"trigger":"REVERT","status":"COMPLETED"}}`)
}

// startRunner starts a runner whose agent runs each prompt as a shell script.
func (in *installation) startRunner() (stop func()) {
	driver, err := command.New("sh", "-c", `eval "$(cat)"`)
	require.NoError(in.t, err)
	return runnertest.Start(in.t, in.URL, in.Names["runnerToken"], runner.Config{
		Driver: driver, Errand: testenv.Binary(in.t), Dir: in.path("runner"), Env: []string{"PATH=/usr/bin:/bin"},
		Projects: []runner.Project{{Name: "project", Dir: in.path("project")}},
	})
}
