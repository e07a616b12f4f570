//go:build linux || darwin

package runner_test

import (
	"maps"
	"os"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

// session is one of the world's sessions, as a person sees it.
type session struct {
	*world
	id, task string
}

// queue starts a task with its first prompt, and the others as pretasks.
func (w *world) queue(prompts ...string) session { return w.create(false, prompts) }

func (w *world) queueInWorktree(prompts ...string) session { return w.create(true, prompts) }

func (w *world) create(worktree bool, prompts []string) session {
	input := apptest.Vars{
		"botId": w.botID, "title": "Tidy up!", "instructions": prompts[0], "initialPretasks": prompts[1:], "worktree": worktree, "start": true,
		"maxAttempts": w.maxAttempts,
	}
	maps.Copy(input, w.settings)
	task := w.server.Admin.Do(`mutation($input: CreateTaskInput!) { createTask(input: $input) { task { id currentExecution { session { id } } } } }`,
		apptest.Vars{"input": input}).Get("createTask.task")
	return session{world: w, id: task.Get("currentExecution.session.id").Str, task: task.Get("id").Str}
}

func (s session) get(fields string) gjson.Result {
	return s.server.Admin.Do(`query($id: ID!) { session(id: $id) { `+fields+` } }`, apptest.Vars{"id": s.id}).Get("session")
}

func (s session) send(prompt string) {
	s.server.Admin.Do(`mutation($id: ID!, $p: String!) { sendPrompt(sessionId: $id, content: $p) { session { id } } }`, apptest.Vars{"id": s.id, "p": prompt})
}

func (s session) undo(index int) {
	s.server.Admin.Do(`mutation($id: ID!) { revertSubtask(id: $id) { execution { id } } }`, apptest.Vars{"id": s.subtasks()[index].Get("id").Str})
}

func (s session) release() {
	s.server.Admin.Do(`mutation($id: ID!) { releaseSession(id: $id) { session { id } } }`, apptest.Vars{"id": s.id})
}

const changedFiles = `diff { patch files { nodes { path } } omitted { path } }`

func (s session) subtasks() []gjson.Result {
	return s.get(`subtasks { nodes { id prompt isDiffFinal noDiffReason usage { inputTokens } ` + changedFiles + ` checkpoints { nodes { ` + changedFiles + ` } } } }`).
		Get("subtasks.nodes").Array()
}

// paths lists the files in the diff of a session, a subtask or a checkpoint.
func paths(owner gjson.Result) string {
	if !owner.Get("diff").IsObject() {
		return "no diff"
	}
	var names []string
	for _, path := range owner.Get("diff.files.nodes.#.path").Array() {
		names = append(names, path.Str)
	}
	return strings.Join(names, " ")
}

// changes lists the files that each prompt changed, and requires that those diffs are final.
func (s session) changes() (all []string) {
	s.t.Helper()
	for _, subtask := range s.subtasks() {
		require.True(s.t, subtask.Get("isDiffFinal").Bool(), subtask.Raw)
		all = append(all, paths(subtask))
	}
	return all
}

func (w *world) awaitGone(path string) {
	agenttest.Eventually(w.t, path+" to go", func() bool {
		_, err := os.Stat(path)
		return os.IsNotExist(err)
	})
}

// shell runs a script as a person would, in a directory.
func (w *world) shell(dir, script string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=Admin", "GIT_AUTHOR_EMAIL=admin@example.com",
		"GIT_COMMITTER_NAME=Admin", "GIT_COMMITTER_EMAIL=admin@example.com")
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// inProject runs a script in the project "a".
func (w *world) inProject(script string) string { return w.shell(w.path("."), script) }

const newRepository = "git init -q -b main; echo readme >README; git add .; git commit -qm Begin"
