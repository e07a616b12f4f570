//go:build linux || darwin

package mcp

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/testenv"
)

// project is a git repository that a real runner offers for the world's bot. Its agent runs a prompt as a shell script, saves a
// review as the file "review", and resolves a conflict in the file "greeting".
type project struct {
	*world
	dir string
}

func newProject(t *testing.T) *project {
	t.Helper()
	p := &project{newWorld(t), t.TempDir()}
	p.shell("git init --quiet --initial-branch=main; echo hello >greeting; git add .; git commit --quiet --message=Start")
	runner := exec.CommandContext(t.Context(), testenv.Binary(t), "runner", "--agent", "command", "--project", "here="+p.dir, "--", "sh", "-c",
		`p=$(cat); case $p in Address*) printf %s "$p" >review;; Fix*) echo good day >greeting;; *) eval "$p";; esac`)
	runner.Env = []string{"ERRAND_URL=" + p.URL, "ERRAND_TOKEN=" + p.botAPI.Token, "ERRAND_DATA_DIR=" + t.TempDir(), "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	runner.Stderr, runner.Cancel = t.Output(), func() error { return runner.Process.Signal(syscall.SIGTERM) }
	require.NoError(t, runner.Start())
	t.Cleanup(func() { _ = runner.Wait() })
	return p
}

func (p *project) shell(script string) {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "sh", "-ec", `git() { command git -c user.name=Test -c user.email=test@example.com "$@"; }; `+script)
	cmd.Dir, cmd.Env = p.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + p.dir, "PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", output)
}

func (p *project) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(p.t, err)
	return string(content)
}

// follow follows a task to its end. It returns the last result, and the text of them all.
func (p *project) follow(on args, cursor string) (last gjson.Result, all string) {
	p.t.Helper()
	for {
		last = p.admin.ok("follow_task", with(on, "cursor", cursor))
		cursor, all = last.Get("cursor").Str, all+last.Raw
		if last.Get("task.status").Str != "IN_PROGRESS" && len(last.Get("events").Array()) == 0 {
			return last, all
		}
	}
}

// run creates a task, and follows it to its end.
func (p *project) run(script string, in args) (on args, last gjson.Result) {
	p.t.Helper()
	on = args{"taskId": p.admin.ok("create_task", with(with(with(in, "botId", p.botAPI.ID), "title", "Greet"), "instructions", script)).Get("id").Str}
	last, _ = p.follow(on, "")
	return on, last
}

func TestWorkIsReviewedAndLandedThroughAConflict(t *testing.T) {
	p := newProject(t)
	on, last := p.run("echo hi >greeting", args{"base": "main"})
	assert.Equal(t, "OPEN", last.Get("work.review").Str)

	comments := []args{{"path": "greeting", "line": 1, "body": "Too short."}, {"path": "greeting", "line": 1, "side": "OLD", "body": "This was fine."}}
	assert.Contains(t, p.admin.refused("INVALID_INPUT", "review_task", with(on, "comments", []args{comments[0], {"path": "other", "line": 1, "body": "Hm."}})), "comments[1].path")
	p.admin.refused("INVALID_INPUT", "review_task", with(on, "comments", []args{}))
	review := with(with(with(on, "comments", comments), "promptIndex", 0), "idempotencyKey", "once")
	p.follow(on, p.admin.ok("review_task", review).Get("cursor").Str)
	assert.Len(t, p.admin.ok("review_task", review).Get("prompts").Array(), 2)
	assert.Equal(t, "[]", p.Admin.Do(`query($id: ID!) { session(id: $id) { comments { id } } }`, args{"id": last.Get("work.sessionId").Str}).Get("session.comments").Raw)

	p.shell("echo howdy >greeting; git commit --quiet --all --message=Greet")
	assert.Contains(t, p.admin.refused("INVALID_INPUT", "land_task", with(with(on, "mode", "PUSH"), "squash", true)), "squash")
	cursor := p.admin.ok("get_task", on).Get("cursor").Str
	assert.Equal(t, "MERGE", p.admin.ok("land_task", with(on, "squash", true)).Get("work.latestLanding.mode").Str)
	last, all := p.follow(on, cursor)
	assert.Contains(t, all, "the bot has a fix prompt, so keep following")
	assert.Contains(t, all, `"followUp":"LANDING_FIX"`)
	assert.NotContains(t, all, "RECHECK")
	assert.JSONEq(t, `["COMPLETED", "MERGE", "LANDED", "COMPLETED", true]`,
		last.Get("[task.status,execution.landing,work.review,work.latestLanding.status,work.branch.isMerged]").Raw)
	assert.Contains(t, last.Get("work.latestLanding.summary").Str, "Merged into main")
	assert.Equal(t, "good day\n", p.read("greeting"))
	assert.Regexp(t, `(?s)\(2 comments\).*hi\n\nToo short.*before the change.*hello\n\nThis was fine.$`, p.read("review"))
}

func TestATaskLandsByItselfOrWaitsToBeAcceptedOrDiscarded(t *testing.T) {
	p := newProject(t)
	landed, last := p.run("echo hi >greeting", args{"land": "MERGE", "squash": true, "maxRounds": 0})
	assert.JSONEq(t, `["LANDED", true]`, last.Get("[work.review,work.latestLanding.squash]").Raw)
	assert.Equal(t, "hi\n", p.read("greeting"))
	assert.Contains(t, p.admin.refused("CONFLICT", "discard_task", landed), "landed already")
	assert.Contains(t, p.admin.refused("INVALID_INPUT", "create_task", args{"botId": p.botAPI.ID, "title": "Greet", "instructions": "true", "maxRounds": 51}), "maxRounds")

	unpushed, last := p.run("touch note", args{"land": "PUSH", "worktree": true})
	assert.Equal(t, "FAILED", last.Get("task.status").Str)
	assert.Contains(t, last.Get("work.latestLanding.error").Str, "remote")
	good, _ := p.run("touch other", args{})
	report := p.admin.ok("get_report", args{})
	assert.JSONEq(t, `[["NOT_LANDED", "REVIEW"], 1]`, report.Get("[attention.#.kind,reviewCount]").Raw)

	sessionID := report.Get("attention.0.sessionId").Str
	assert.True(t, strings.HasPrefix(p.admin.refused("NOT_FOUND", "discard_task", with(good, "sessionId", sessionID)), "sessionId"))
	assert.Equal(t, "DISCARDED", p.admin.ok("discard_task", with(unpushed, "sessionId", sessionID)).Get("review").Str)
	assert.Equal(t, "ACCEPTED", p.admin.ok("accept_task", good).Get("review").Str)
	assert.Empty(t, p.admin.ok("get_report", args{}).Get("attention").Array())
}
