//go:build interop && (linux || darwin)

package claude_test

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// world is a server, and a runner with Claude Code that offers one git repository. A test has one task in it.
type world struct {
	t      *testing.T
	server *apptest.Server
	admin  *apptest.Client
	model  *claudetest.Model
	dir    string

	botID, token, taskID, sessionID string
}

// newIdleWorld commits the files that script makes, and starts no runner.
func newIdleWorld(t *testing.T, script string) *world {
	t.Helper()
	t.Parallel()
	server := apptest.Start(t)
	bot := server.NewBot("claude")
	w := &world{t: t, server: server, admin: server.Admin, model: claudetest.NewModel(t), dir: t.TempDir(), botID: bot.ID, token: bot.Token}
	w.shell("git init -q; echo '# Project' >README.md; " + script + "\ngit add .; git commit -qm Begin")
	return w
}

// exitAtOnce stops the race detector from delaying each exit of the agent's supervising process by a second.
const exitAtOnce = "GORACE=atexit_sleep_ms=0"

// askAboutCommands makes Claude Code ask for permission, even though it works in the full sandbox.
const askAboutCommands = `--settings={"permissions":{"ask":["Bash"]}}`

// newWorld is newIdleWorld with a runner. args are the operator's extra arguments for Claude Code.
func newWorld(t *testing.T, script string, args ...string) *world {
	t.Helper()
	w := newIdleWorld(t, script)
	driver, err := claude.New(claudetest.Program(t), args...)
	require.NoError(t, err)
	runnertest.Start(t, w.server.URL, w.token, runner.Config{
		Driver: driver, Errand: testenv.Binary(t), Env: append(w.model.Env(), exitAtOnce),
		Projects: []runner.Project{{Name: "project", Dir: w.dir}},
	})
	return w
}

func (w *world) shell(script string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), "sh", "-ec", script)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=Admin", "GIT_AUTHOR_EMAIL=admin@example.com",
		"GIT_COMMITTER_NAME=Admin", "GIT_COMMITTER_EMAIL=admin@example.com")
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// start starts the task with a prompt, and queues the others.
func (w *world) start(prompt string, pretasks ...string) { w.startWith(nil, prompt, pretasks...) }

func (w *world) startWith(settings apptest.Vars, prompt string, pretasks ...string) {
	input := apptest.Vars{"botId": w.botID, "title": "Work", "instructions": prompt, "initialPretasks": pretasks, "start": true}
	maps.Copy(input, settings)
	task := w.admin.Do(`mutation($input: CreateTaskInput!) { createTask(input: $input) { task { id currentExecution { session { id } } } } }`,
		apptest.Vars{"input": input},
	).Get("createTask.task")
	w.taskID, w.sessionID = task.Get("id").Str, task.Get("currentExecution.session.id").Str
}

func (w *world) session(fields string) gjson.Result {
	return w.admin.Do(`query($id: ID!) { session(id: $id) { `+fields+` } }`, apptest.Vars{"id": w.sessionID}).Get("session")
}

// control calls pauseTask, resumeTask or stopTask.
func (w *world) control(mutation string) {
	w.admin.Do(`mutation($id: ID!) { `+mutation+`(id: $id) { task { id } } }`, apptest.Vars{"id": w.taskID})
}

func (w *world) sendPrompt(prompt string) {
	w.admin.Do(`mutation($id: ID!, $prompt: String!) { sendPrompt(sessionId: $id, content: $prompt) { session { id } } }`,
		apptest.Vars{"id": w.sessionID, "prompt": prompt})
}

func (w *world) runNextPretask() {
	w.admin.Do(`mutation($id: ID!) { runNextPretask(sessionId: $id) { session { id } } }`, apptest.Vars{"id": w.sessionID})
}

// await waits for the latest execution to have a status, and fails at once if it ends in another.
func (w *world) await(status client.TaskStatus) (execution gjson.Result) {
	w.t.Helper()
	var now client.TaskStatus
	agenttest.Eventually(w.t, string(status), func() bool {
		task := w.session(`task { status currentExecution { status summary error { code message retryable } } }`).Get("task")
		// The execution is read a moment after its task, and the next execution may have started meanwhile.
		execution, now = task.Get("currentExecution"), client.TaskStatus(task.Get("status").Str)
		return execution.Get("status").Str == string(now) && (now == status || now.Finished())
	})
	require.Equal(w.t, status, now, execution.Raw)
	return execution
}

// answer waits for a question, answers it and returns it.
func (w *world) answer(action, message string) gjson.Result {
	w.t.Helper()
	w.await(client.TaskStatusPendingAction)
	question := w.session(`currentExecution { interventions(status: PENDING) { nodes { id kind prompt details step { title } } } }`).
		Get("currentExecution.interventions.nodes.0")
	w.admin.Do(`mutation($id: ID!, $input: ResolveInterventionInput!) { resolveIntervention(id: $id, input: $input) { intervention { id } } }`,
		apptest.Vars{"id": question.Get("id").Str, "input": apptest.Vars{"action": action, "message": message}})
	return question
}

// edits returns each prompt with the lines that its final diff adds and deletes, as "prompt: path -old +new".
func (w *world) edits() (all []string) {
	w.t.Helper()
	subtasks := w.session(`subtasks { nodes { prompt isDiffFinal noDiffReason diff { files { nodes { path patch } } } } }`)
	for _, subtask := range subtasks.Get("subtasks.nodes").Array() {
		require.True(w.t, subtask.Get("isDiffFinal").Bool(), subtask.Raw)
		words := []string{subtask.Get("prompt").Str + ":"}
		for _, file := range subtask.Get("diff.files.nodes").Array() {
			words = append(words, file.Get("path").Str)
			_, hunks, _ := strings.Cut(file.Get("patch").Str, "\n@@")
			for line := range strings.SplitSeq(hunks, "\n") {
				if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") {
					words = append(words, line)
				}
			}
		}
		all = append(all, strings.Join(words, " "))
	}
	return all
}

// queue returns why the queue is held, and the prompts in it.
func (w *world) queue() (hold string, prompts []string) {
	session := w.session(`holdReason pretasks { content }`)
	for _, prompt := range session.Get("pretasks.#.content").Array() {
		prompts = append(prompts, prompt.Str)
	}
	return session.Get("holdReason").Str, prompts
}

const usageFields = `usage { inputTokens outputTokens cacheReadTokens cacheWriteTokens costUsd }`

func tokensOf(owner gjson.Result) agent.Usage {
	usage := owner.Get("usage")
	return agent.Usage{
		Input: usage.Get("inputTokens").Int(), Output: usage.Get("outputTokens").Int(),
		CacheRead: usage.Get("cacheReadTokens").Int(), CacheWrite: usage.Get("cacheWriteTokens").Int(),
	}
}

func (w *world) assertUsageIsTheModels() {
	w.t.Helper()
	assert.Equal(w.t, w.model.Usage(), tokensOf(w.session(usageFields)))
}
