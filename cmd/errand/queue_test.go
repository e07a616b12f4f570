//go:build linux || darwin

package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (u *user) write(name, content string) {
	u.t.Helper()
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
}

func (u *user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(filepath.Join(u.dir, name))
	require.NoError(u.t, err)
	return string(content)
}

// git runs git in the user's folder, with none of the machine's settings.
func (u *user) git(args ...string) string {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Env = u.dir, strings.NewReader(u.stdin), []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + u.dataDir}
	output, err := cmd.CombinedOutput()
	require.NoError(u.t, err, "%s", output)
	return string(output)
}

// elsewhere is the same user in an empty folder.
func (u *user) elsewhere() *user {
	other := *u
	other.dir = u.t.TempDir()
	return &other
}

// prompts runs a queue command, and returns the session's prompts as "NUMBER STATUS TEXT".
func (u *user) prompts(args ...string) (lines []string) {
	u.t.Helper()
	type prompt struct {
		Number         int
		Status, Prompt string
	}
	for _, p := range decode[struct{ Prompts []prompt }](u, append([]string{"queue"}, args...)...).Prompts {
		lines = append(lines, fmt.Sprint(p.Number, " ", p.Status, " ", p.Prompt))
	}
	return lines
}

type change struct {
	Number, Checkpoint int
	Diff               struct {
		Files []struct{ Path string }
		Patch string
	}
}

func (c change) paths() (paths []string) {
	for _, file := range c.Diff.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func TestEachPromptsDiffIsAPatchThatGitApplies(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	assert.Contains(t, u.fails("diff"), "there is no session yet")
	out := u.ok("run", `mkdir -p src/deep; printf 'caf\351\r\n\033[2Jtwo\n' >'src/deep/[a] b.txt'; echo x >src/x.lock`,
		"--then", `printf '\000\001' >logo.bin; echo y >>src/x.lock`, "--then", "true", "--then", "mv logo.bin mark.bin")
	assert.Regexp(t, `(?s)Prompt 1: mkdir.*✓ Completed.*2 files \+3\n.*Prompt 2: printf.*2 files \+1\n.*Prompt 3: true.*no changes.*Prompt 4: mv.*errand diff task_\w+ --each`, out)

	first := u.start("diff", "1").exits(0)
	assert.Regexp(t, `^Using the latest session: mkdir.*\(session_\w+\)\n$`, first.stderr.String())
	session := first.await(`session_\w+`)
	byPrompt := u.elsewhere()
	for _, number := range []string{"1", "2", "4"} {
		diff := u.start("diff", session, number).exits(0)
		assert.Empty(t, diff.stderr.String())
		byPrompt.typing(diff.stdout.String()).git("apply")
	}
	whole := u.elsewhere()
	whole.typing(u.start("diff").exits(0).stdout.String()).git("apply")
	for _, name := range []string{"src/deep/[a] b.txt", "src/x.lock", "mark.bin"} {
		assert.Equal(t, u.read(name), byPrompt.read(name))
		assert.Equal(t, u.read(name), whole.read(name))
	}
	for _, other := range []*user{byPrompt, whole} {
		assert.Equal(t, entries(t, u.dir), entries(t, other.dir))
	}
	assert.Empty(t, u.ok("diff", "3"))
	assert.Contains(t, u.fails("diff", session, "5"), "the session has 4 prompts")

	assert.Equal(t, []string{"mark.bin", "src/deep/[a] b.txt"}, decode[change](u, "diff", "--exclude", "*.lock").paths())
	assert.Equal(t, []string{"src/deep/[a] b.txt"}, decode[change](u, "diff", "./src/deep/[a] b.txt").paths())
	assert.NotContains(t, decode[change](u, "diff", "4", "--exclude", "mark.bin").paths(), "mark.bin")
	assert.Equal(t, []string{"mark.bin"}, decode[change](u, "diff", "4", "logo.bin").paths())
	assert.Regexp(t, `renamed +logo.bin → mark.bin`, u.ok("diff", "4", "--stat"))
	assert.Regexp(t, `(?s)^# Prompt 1: .*\n\+x\n# Prompt 2: .*\n\+y$`, u.ok("diff", "--each", "--", "src/x.lock"))
	assert.Regexp(t, `(?s)NUMBER.*`+session+` +2 .*`+session+` +1 `, u.ok("prompts", "src"))
	steps := decode[[]change](u, "diff", "2", "--each")
	require.Len(t, steps, 1)
	assert.Contains(t, steps[0].Diff.Patch, "+y\n")
	assert.Equal(t, u.ok("diff", "2"), u.ok("diff", "--checkpoint", fmt.Sprint(steps[0].Checkpoint)))
}

func TestUndoKeepsLaterEditsAndChangesNothingInAConflict(t *testing.T) {
	u := newUser(t)
	u.write("list", "a\nb\nc\nd\n")
	u.up(obeyingAgent...)
	replace := func(old, replacement string) string {
		return fmt.Sprintf("sed s/%s/%s/ list >next; mv next list", old, replacement)
	}
	u.ok("run", replace("a", "A"), "--then", replace("d", "D"), "--then", replace("D", "DD"), "--then", "true")

	conflict := u.start("undo", "2", "--json").exits(1)
	assert.Regexp(t, `(?s)cannot undo prompt 2.*conflict list\n`, conflict.stderr.String())
	var result struct{ Conflicts []string }
	require.NoError(t, json.Unmarshal([]byte(conflict.stdout.String()), &result))
	assert.Equal(t, []string{"list"}, result.Conflicts)
	assert.Equal(t, "A\nb\nc\nDD\n", u.read("list"))

	assert.Regexp(t, `(?s)Undid prompt 1: sed.*modified list +\+1 -1.*errand undo 6`, u.ok("undo", "1"))
	assert.Equal(t, "a\nb\nc\nDD\n", u.read("list"))
	assert.Contains(t, u.start("undo", "1").exits(1).stderr.String(), "undone already")
	assert.Contains(t, u.start("undo", "4").exits(1).stderr.String(), "changed nothing")
	assert.Contains(t, u.ok("undo"), "Undid prompt 3")
	assert.Contains(t, u.ok("undo"), "Undid prompt 2")
	assert.Equal(t, "a\nb\nc\nd\n", u.read("list"))
	assert.Contains(t, u.start("undo").exits(1).stderr.String(), "changes left to undo")
	assert.Regexp(t, `✓ 1  sed s/a/A/.*1 file \+1 -1  undone by 6\n`, u.ok("queue"))
}

func TestAFailedPromptHoldsTheQueueUntilAPersonGoesOn(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	run := u.start("run", "echo 1 >>log", "--then", "exit 3", "--then", "echo 3 >>log").exits(1)
	task := run.await(taskID)
	assert.Regexp(t, `(?s)Prompt 2: exit 3.*✗ Failed.*The queue is held: a prompt failed.*errand queue retry `+task, run.stdout.String())
	assert.Equal(t, []string{"1 COMPLETED echo 1 >>log", "2 FAILED exit 3", "3 PENDING exit 3", "4 PENDING echo 3 >>log"}, u.prompts(task))
	assert.Regexp(t, `(?s)Queue  session_.*○ 4  echo 3.*The queue is held`, u.ok("task", "show", task))

	assert.Contains(t, u.fails("queue", "edit", task, "2", "too late"), "no longer waits")
	u.start("queue", "add", "forgot", "the", "quotes").exits(2)
	u.typing("echo 2 >>log").ok("queue", "edit", "3", "-")
	u.typing("echo 4 >>log\n\necho removed >>log\r\necho skipped >>log\n").ok("queue", "add", "--lines", "-")
	u.ok("queue", "reorder", "7", "6")
	u.ok("queue", "remove", "4")
	u.ok("queue", "skip", "3")
	assert.Equal(t, []string{"3 PENDING echo 3 >>log", "4 PENDING echo 4 >>log", "5 PENDING echo 2 >>log"}, u.prompts("move", "3", "5")[2:])

	u.ok("queue", "auto", "off")
	u.ok("queue", "next")
	assert.Contains(t, u.start("queue", "follow").exits(1).stdout.String(), "auto is off")
	u.ok("queue", "send", "echo typed >>log")
	u.ok("queue", "auto", "on")
	u.ok("queue", "follow")
	assert.Equal(t, "1\n3\ntyped\n4\n2\n", u.read("log"))
}

func TestAWorktreeIsSetUpAndGetsACommitForEachPrompt(t *testing.T) {
	u := newUser(t)
	u.write(".gitignore", "ready\n")
	u.git("init")
	u.git("add", ".")
	u.git("commit", "-m", "Start")
	u.up(append([]string{"--setup", "echo prepared >ready"}, obeyingAgent...)...)

	task := u.ok("task", "create", "cp ready first", "--then", "exit 1")
	u.ok("task", "edit", task, "--worktree", "--then", "cp first second")
	u.ok("task", "start", task)
	u.ok("task", "follow", task)
	branch := decode[struct{ Session struct{ Branch string } }](u, "queue", task).Session.Branch
	assert.Equal(t, "prepared\n", u.git("show", branch+":second"))
	assert.Equal(t, "3\n", u.git("rev-list", "--count", branch))
	assert.Empty(t, u.git("status", "--porcelain"))
}

func TestSessionsAreOpenedOnAConversationListedAndDeleted(t *testing.T) {
	u := newUser(t)
	u.up()
	u.ok("bot", "create", "absent")
	session := u.ok("session", "open", "conversation-1", "--title", "From the terminal")
	assert.Equal(t, session, u.ok("session", "open", "conversation-1"))
	assert.Contains(t, u.ok("queue", "add", "first prompt", "second prompt"), "The session has not started")
	assert.Equal(t, []string{"1 IN_PROGRESS first prompt", "2 PENDING second prompt"}, u.prompts("next"), "an unclaimed prompt keeps its number")
	assert.Contains(t, u.ok("task", "stop", session), "stopped")
	assert.Equal(t, "Released "+session+".", u.ok("session", "release", session))

	unused := u.ok("session", "open")
	assert.Regexp(t, unused+` +not started.*\n`+session+` +stopped.*From the terminal`, u.ok("session", "list"))
	assert.Equal(t, "second prompt", u.with("ERRAND_SESSION="+session).ok("queue", "show", "2"))
	u.ok("session", "delete", unused)
	assert.Contains(t, u.fails("queue", unused), "there is no session")
}

func TestDataFolderStaysOutOfDiffsAndAProjectInsideItDoesNot(t *testing.T) {
	for name, folders := range map[string]struct{ project, data string }{
		"data in the project": {".", ".errand"},
		"project in the data": {"project", ".."},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.dir = filepath.Join(u.dir, folders.project)
			require.NoError(t, os.MkdirAll(u.dir, 0o700))
			u = u.with("ERRAND_DATA_DIR=" + folders.data)
			u.up(append([]string{"--sandbox", "off"}, obeyingAgent...)...) // so that the agent can write to the data folder

			u.ok("run", "echo a >a.txt; echo secret >"+folders.data+"/note; errand deliver a.txt")
			assert.Equal(t, []string{"a.txt"}, decode[change](u, "diff").paths())
			u.ok("undo")
			assert.NoFileExists(t, filepath.Join(u.dir, "a.txt"))
			assert.Equal(t, "secret\n", u.read(folders.data+"/note"))
		})
	}
}
