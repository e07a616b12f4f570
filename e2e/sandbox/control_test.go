//go:build interop && linux

package sandbox

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

// atEveryLevel runs a test with the shell agent in each kind of sandbox. up starts the server, with further flags.
func atEveryLevel(t *testing.T, test func(t *testing.T, w *world, up func(flags ...string))) {
	t.Helper()
	for _, name := range []string{"full", "basic", "basic without bubblewrap", "off"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			level, fallback := strings.CutSuffix(name, " without bubblewrap")
			if fallback {
				w.withoutBubblewrap()
				w.Shell(".local/bin", `for p in cp setsid date; do ln -s "$(which $p)" .; done`)
			}
			test(t, w, func(flags ...string) { w.up(slices.Concat([]string{"--sandbox", level}, flags, shellAgent)...) })
		})
	}
}

// sleeper returns a shell line that starts a process in its own session, and a function that waits for that process's
// id as seen from outside the sandbox.
func sleeper(t *testing.T) (line string, pid func() int) {
	t.Helper()
	mark := "MARK=" + rand.Text()
	return mark + " setsid sleep 600 &\n", func() (pid int) {
		agenttest.Eventually(t, "the sleeper", func() bool {
			files, _ := filepath.Glob("/proc/[0-9]*/environ")
			for _, file := range files {
				content, _ := os.ReadFile(file)
				command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "comm"))
				if strings.Contains(string(content), mark) && string(command) == "sleep\n" {
					pid, _ = strconv.Atoi(filepath.Base(filepath.Dir(file)))
				}
			}
			return pid > 0
		})
		return pid
	}
}

func TestPauseStopAndACrashReachEveryProcessAtEveryLevel(t *testing.T) {
	atEveryLevel(t, func(t *testing.T, w *world, up func(...string)) {
		t.Helper()
		up()
		line, find := sleeper(t)
		task := w.start(`trap "touch cleaned-up; exit" TERM; ` + line + "sleep 600 & wait")
		pid := find()
		w.errand("task", "pause", task)
		agenttest.Eventually(t, "the pause", func() bool { return agenttest.Halted(pid) })
		w.errand("task", "resume", task)
		agenttest.Eventually(t, "the resumption", func() bool { return !agenttest.Halted(pid) })
		w.errand("task", "pause", task)
		agenttest.Eventually(t, "the pause", func() bool { return agenttest.Halted(pid) })
		w.errand("task", "stop", task)
		agenttest.Eventually(t, "the stop", func() bool { return !agenttest.Alive(pid) })
		w.awaitFile("cleaned-up")

		line, find = sleeper(t)
		task = w.start(line + "sleep 600")
		pid = find()
		w.errand("task", "pause", task)
		agenttest.Eventually(t, "the pause", func() bool { return agenttest.Halted(pid) })
		require.NoError(t, w.server.Process.Kill())
		agenttest.Eventually(t, "the end of a dead runner's agent", func() bool { return !agenttest.Alive(pid) })
	})
}

func TestWhatTheManualPromisesAScriptHoldsAtEveryLevel(t *testing.T) {
	atEveryLevel(t, func(t *testing.T, w *world, up func(...string)) {
		t.Helper()
		w.shell("echo .env >.gitignore; git add .; git commit -qm Ignore; echo PORT=1 >.env")
		up("--setup", `cp "$ERRAND_PROJECT_DIR/.env" .`)

		task := w.start(`set -e; errand step Work; errand ask "Go on?" --action yes >answer; errand deliver answer
			cat "$ERRAND_ATTEMPTS_FILE" >"$(mktemp)"`, "--then", "echo later >later")
		w.answer(task, "yes")
		w.await(task, "COMPLETED")
		assert.Contains(t, w.errand("diff", "1"), "+yes")
		w.errand("undo", "1")
		assert.Equal(t, "?? later", w.shell("git status --porcelain"))

		task = w.complete("--worktree", "cp .env copy && git add copy && git commit -qm Own && echo more >more")
		assert.Equal(t, "copy\nmore", w.shell("git diff --name-only main "+w.query(task, "currentExecution { session { branch } }").Get("currentExecution.session.branch").Str))

		task = w.start("--max-attempts", "1", "kill -KILL $$")
		w.await(task, "FAILED")
		assert.Contains(t, w.errand("task", "show", task), "was ended by SIGKILL")

		task = w.start(`echo $(($(date +%s) + 3600)) >"$ERRAND_QUOTA_FILE"; exit 75`)
		agenttest.Eventually(t, "the quota", func() bool {
			return w.query(task, "currentExecution { waitingFor }").Get("currentExecution.waitingFor").Str == "QUOTA"
		})
	})
}

func TestADataFolderInsideTheProjectIsOutOfReach(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "ERRAND_DATA_DIR="+w.path("var/errand"))
	w.up(fullShellAgent...)

	w.errand("run", "cat var/errand/token >stolen; mv var moved; rm -rf var; true")

	assert.Empty(t, w.read("stolen"))
	assert.Contains(t, w.read("var/errand/token"), "errand_user_")
}

func TestSecretsOnTheServersCommandLineAreNotShown(t *testing.T) {
	w := newWorld(t)
	w.up(append([]string{"--metrics-token", "canary-of-enough-characters", "--env=DEPLOY=canary-two"}, shellAgent...)...)

	w.complete("cat /proc/" + strconv.Itoa(w.server.Process.Pid) + `/cmdline >seen; echo "$DEPLOY" >passed`)

	assert.NotContains(t, w.read("seen"), "canary")
	assert.Equal(t, "canary-two\n", w.read("passed"))
}
