package runnertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// The shop is a story that each kind of agent plays: six prompts on a project with real tests, of which the third breaks them.

// ShopWork has the shell command that does each prompt's work.
var ShopWork = []string{
	"echo 'exports.count = items => items.length' >>cart.js",
	"echo '# Shop' >README.md",
	"echo 'exports.total = items => items.length' >>cart.js",
	"echo 'exports.isEmpty = items => !items.length' >>cart.js",
	"echo MIT >LICENSE",
	"echo 1.0 >VERSION",
}

// ShopFix makes the tests pass again.
const ShopFix = "echo 'exports.total = items => items.reduce((a, b) => a + b, 0)' >>cart.js"

// WriteShop creates the project in dir. It returns the folder of the node program, which its check needs on the PATH.
func WriteShop(t testing.TB, dir string) (nodeDir string) {
	t.Helper()
	for name, content := range map[string]string{
		"cart.js":      "exports.total = ([a, b]) => a + b\n",
		"cart.test.js": `require("node:test")("adds up the prices", () => require("node:assert").equal(require("./cart").total([2, 3]), 5))`,
		"errand.yaml":  "checks:\n  test: echo run >>runs.log; node cart.test.js\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	node, err := exec.LookPath("node24")
	require.NoError(t, err, `the shop's tests need Node; run "scripts/install-tools node24"`)
	node, err = filepath.EvalSymlinks(node)
	require.NoError(t, err)
	return filepath.Dir(node)
}

// AwaitSubtasks waits until a session has begun n subtasks, or its task has ended. Each gets its own time, so that a long story
// also passes on a busy machine.
func AwaitSubtasks(t testing.TB, n int, session func(fields string) gjson.Result) {
	t.Helper()
	for i := range int64(n) {
		agenttest.Eventually(t, "the next subtask", func() bool {
			now := session("task { status } subtasks { nodes { id } }")
			return now.Get("subtasks.nodes.#").Int() > i || client.TaskStatus(now.Get("task.status").Str).Finished()
		})
	}
}

// AssertShopWasFixed checks the story in which the first fix works. session reads fields of the finished session.
func AssertShopWasFixed(t testing.TB, dir string, session func(fields string) gjson.Result) {
	t.Helper()
	subtasks := session(`subtasks { nodes { diff { files { nodes { path } } } execution { trigger result checks { status output } } } }`).Get("subtasks.nodes")
	assert.JSONEq(t, `["PASSED", "PASSED", "FIXED", "PASSED", "PASSED", "PASSED", "PASSED"]`, subtasks.Get("#.execution.result").Raw, subtasks.Raw)
	assert.Equal(t, "FIX", subtasks.Get("3.execution.trigger").Str)
	assert.Equal(t, "FAILED", subtasks.Get("2.execution.checks.0.status").Str)
	assert.Contains(t, subtasks.Get("2.execution.checks.0.output").Str, "adds up the prices")
	assert.JSONEq(t, `[["cart.js"], ["README.md"], ["cart.js"], ["cart.js"], ["cart.js"], ["LICENSE"], ["VERSION"]]`, subtasks.Get("#.diff.files.nodes.#.path").Raw)
	runs, err := os.ReadFile(filepath.Join(dir, "runs.log"))
	require.NoError(t, err)
	assert.Len(t, runs, 9*len("run\n"), "one run before the queue, one after each prompt and the fix, and a second try of the failure")
}
