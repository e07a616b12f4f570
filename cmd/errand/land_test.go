//go:build linux || darwin

package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/giteatest"
)

// upInRepository starts a server whose project is a git repository on main, with a check that fails if the files "left" and
// "right" are both there. Its agent runs a prompt as a shell script, and runs fix for a prompt that Errand wrote.
func (u *user) upInRepository(fix string, flags ...string) {
	u.write("errand.yaml", "checks:\n  apart: test ! -e left -o ! -e right\n")
	u.write("greeting", "hello\n")
	u.git("init", "--quiet", "--initial-branch=main")
	u.commit("Start")
	u.up(append(flags, "--agent", "command", "--project", "here=.", "--", "sh", "-c", `p=$(cat); case $p in [A-Z]*) `+fix+`;; *) eval "$p";; esac`)...)
}

func (u *user) commit(message string) {
	u.git("add", ".")
	u.git("commit", "--quiet", "--message", message)
}

// awaitOutput runs a command until its output matches a pattern.
func (u *user) awaitOutput(pattern string, args ...string) {
	u.t.Helper()
	agenttest.Eventually(u.t, pattern, func() bool { return assert.Regexp(new(assert.CollectT), pattern, u.plain(u.ok(args...))) })
}

// slack creates a Slack webhook, and returns a function that waits for a pattern in its messages, which it joins by newlines.
func (u *user) slack(flags ...string) (hears func(pattern string)) {
	var heard output
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(&heard, gjson.GetBytes(body, "blocks.#.text.text").Raw+"\n")
	}))
	u.t.Cleanup(receiver.Close)
	u.ok(append([]string{"webhook", "create", receiver.URL, "--format", "slack"}, flags...)...)
	return func(pattern string) {
		u.t.Helper()
		u.t.Cleanup(func() { u.t.Log(heard.String()) }) // which shows if the test fails
		agenttest.Eventually(u.t, pattern, func() bool { return assert.Regexp(new(assert.CollectT), pattern, heard.String()) })
	}
}

func TestLandingFlagsAreSetShownClearedAndRefusedByName(t *testing.T) {
	u := newUser(t)
	u.upInRepository("true")
	first := decode[client.Task](u, "task", "create", "First", "--land", "pr", "--max-rounds", "0")
	assert.Equal(t, []any{true, client.LandModePr, 0}, []any{first.Worktree, *first.Land, first.MaxRounds})
	assert.False(t, decode[client.Task](u, "task", "create", "In place", "--land", "push", "--worktree=false").Worktree)
	task := u.ok("task", "create", "Second", "--base", first.Id, "--land", "merge", "--squash")
	assert.Regexp(t, `Base +`+first.Id+`\nLand +merge into the base as one commit.*\nMax rounds +5 `, u.ok("task", "show", task))
	gone := u.ok("task", "create", "Gone")
	u.ok("task", "delete", gone)
	for _, bad := range []string{"--land=rebase", "--land=", "--base=--force", "--base=" + gone, "--base=" + task, "--max-rounds=51", "--worktree=false"} {
		flag, _, _ := strings.Cut(bad, "=")
		assert.Contains(t, u.start("task", "edit", task, bad).exits(2).stderr.String(), "errand: "+flag)
	}
	assert.Contains(t, u.start("run", "true", "--squash").exits(2).stderr.String(), "errand: --squash")
	assert.Contains(t, u.start("run", "true", "--land", "merge", "--worktree=false").exits(2).stderr.String(), "errand: --land merge needs a worktree")
	cleared := decode[client.Task](u, "task", "edit", task, "--base", "none", "--land", "none", "--worktree=false")
	assert.Equal(t, []bool{true, true, false, false}, []bool{cleared.Base == nil, cleared.Land == nil, cleared.Squash, cleared.Worktree})
	assert.True(t, decode[client.Task](u, "task", "edit", task, "--land", "push").Worktree)

	u.git("switch", "--quiet", "--create", "release")
	nightly := u.in("docs").start("task", "create", "Nightly", "--daily", "2:00", "--worktree").exits(0)
	assert.Contains(t, nightly.stderr.String(), "Its base is release")
	assert.Regexp(t, `Base +release\n`, u.ok("task", "show", strings.TrimSpace(nightly.stdout.String())))
	assert.Nil(t, decode[client.Task](u.elsewhere(), "task", "create", "Nightly", "--daily", "2:00", "--worktree").Base)
	assert.Nil(t, decode[client.Task](u, "task", "create", "Nightly", "--daily", "2:00", "--worktree", "--project", "other").Base)
}

func TestLandFollowsAConflictThroughItsFix(t *testing.T) {
	u := newUser(t)
	u.upInRepository("echo good day >greeting", "--poll-interval", "1s")
	hears := u.slack("--types", "TaskFailed,ReviewClosed")
	assert.Contains(t, u.plain(u.ok("run", "echo hi >greeting", "--worktree")), "To merge it: errand land task_")
	u.write("greeting", "howdy\n")
	u.commit("Greet")
	u.awaitOutput(`Work +ready for review\nBranch +1 ahead of main, 1 behind, conflict in greeting\n`, "queue")

	assert.Regexp(t, `(?s)━━ Landing: merge into the base as one commit\n.*✗ Not landed.*greeting.*━━ Prompt 2: Fix.*the landing runs its checks.*`+
		`━━ Landing again.*The check apart passed.*✓ Landed.*\n  Merged into main as \w+`, u.ok("land", "--squash"))
	assert.Equal(t, "good day\n", u.read("greeting"))
	assert.Equal(t, "3\n", u.git("rev-list", "--count", "main"))
	const landed = `(?s)✓ 1  echo hi.*\n✓ 2  Fix \(attempt 1 of 2\)[^\n]* for a landing .*Branch +merged into main\nLatest landing +Merged into main`
	u.awaitOutput(landed, "queue")
	assert.Regexp(t, landed, u.ok("report"))
	assert.Len(t, u.prompts(), 2)
	assert.Contains(t, u.ok("session", "list"), "\n  Landed; merged into main")
	assert.Equal(t, "No question is waiting.", u.ok("inbox"))
	hears(`^\["\*Work has landed\*.*Merged into main as \w+.*\n$`)
}

func TestAFailedLandingExitsWithOneAndWaitsInTheInbox(t *testing.T) {
	u := newUser(t)
	u.upInRepository("true")
	hears := u.slack()
	task := decode[client.Task](u, "run", "touch left", "--worktree", "--fix-attempts", "1").Id
	assert.Regexp(t, `(?s)Completed, and its checks pass.*━━ Landing: merge.*✓ Landed`, u.ok("run", "touch right", "--land", "merge"))

	assert.Regexp(t, `(?s)The check apart failed.*✗ Not landed.*Prompt 2: Fix.*Landing again.*✗ Not landed.*To try again: errand land session_\w+ --squash\n`,
		u.plain(u.start("land", task, "--squash").exits(1).stdout.String()))
	assert.Regexp(t, `(?s)Landing again.*✗ Not landed.*To try again`, u.start("task", "follow", task).exits(1).stdout.String())
	assert.Regexp(t, `(?s)✗ Not landed.*Work +not landed\n.*Latest landing +failed: `, u.ok("task", "show", task))
	assert.Regexp(t, `(?s)^Needs you \(1\)\n✗ Not landed: touch left\n.*errand land session_\w+ --squash\n.*errand discard session_`, u.plain(u.ok("report")))
	assert.Contains(t, u.ok("inbox"), "✗ Not landed: touch left")
	hears(`^\["\*Work could not be merged\*.*touch left.*The work is kept.*\n$`)

	for _, bad := range [][]string{{"--squash", "--pr"}, {"--base=-x"}} {
		assert.Regexp(t, `^errand: --(squash|base): `, u.start(append([]string{"land", task}, bad...)...).exits(2).stderr.String())
	}
	var unpushed client.Session
	require.NoError(t, unpushed.UnmarshalJSON([]byte(u.start("land", task, "--push", "--json").exits(1).stdout.String())))
	assert.Contains(t, unpushed.LatestLanding.Error.Message, "remote")

	u.git("switch", "--quiet", "--create", "repaired")
	u.git("rm", "--quiet", "right")
	u.commit("Make room")
	assert.Equal(t, task, u.ok("land", task, "--base", "repaired", "--detach"))
	assert.Contains(t, u.ok("task", "follow", task), "Merged into repaired")
	assert.Equal(t, "No question is waiting.", u.ok("inbox"))
}

func TestAMistypedBaseCanBeCorrectedAsSuggested(t *testing.T) {
	u := newUser(t)
	u.upInRepository("true")
	assert.Regexp(t, `To set its base +errand task edit task_\w+ --base BRANCH && errand task restart task_`,
		u.plain(u.start("run", "touch left", "--base", "mian").exits(1).stdout.String()))
	suggested := regexp.MustCompile(`task edit (\w+) --base BRANCH && errand task restart (\w+)`).FindStringSubmatch(u.plain(u.ok("queue")))
	require.NotNil(t, suggested)
	u.ok("task", "edit", suggested[1], "--base", "main")
	u.ok("task", "restart", suggested[2])
	u.ok("queue", "follow")

	assert.Contains(t, u.start("land", "main").exits(2).stderr.String(), `"main" is not the id of a session or a task`)
	assert.Contains(t, u.plain(u.start("land", "--squash", "--base", "mian").exits(1).stdout.String()), "To name its base: errand land --squash --base BRANCH\n")
	assert.Contains(t, u.ok("land", "--squash", "--base", "main"), "Merged into main")
}

func TestAnUndoAfterALandingSaysThatTheBaseIsUnchanged(t *testing.T) {
	u := newUser(t)
	u.upInRepository("true")
	u.ok("run", "echo hi >greeting", "--then", "touch left", "--worktree")
	assert.NotContains(t, u.ok("undo"), "merged or pushed")
	u.ok("land")
	assert.Contains(t, u.plain(u.ok("undo", "1")), "what has been merged or pushed is unchanged. To undo it there too: errand land")
	assert.Equal(t, "hi\n", u.read("greeting"))
	u.ok("land")
	assert.Equal(t, "hello\n", u.read("greeting"))
}

func TestLandOpensAPullRequestAndShowsItUntilItIsMerged(t *testing.T) {
	u := newUser(t)
	repo := giteatest.NewRepo(t)
	u.with("ERRAND_FORGE_TOKEN="+repo.Token).upInRepository("true", "--forge", repo.ForgeURL, "--poll-interval", "1s")
	u.git("remote", "add", "origin", repo.CloneURL)
	u.git("push", "--quiet", repo.PushURL, "main")
	hears := u.slack("--types", "PullRequestUpdated,ReviewClosed")
	task := decode[client.Task](u, "run", "touch left", "--worktree").Id

	out := u.ok("land", "--pr")
	url := repo.PullRequests()[0].URL
	assert.Regexp(t, `(?s)Landing: open or update a pull request.*✓ Pushed.*`+url, out)
	assert.Regexp(t, `Branch +1 ahead of \S*main, pushed\nPull request +#1 is open and followed, 0 of 5 rounds used\n +`+url, u.ok("task", "show", task))
	for _, args := range [][]string{{"inbox"}, {"report"}, {"session", "list"}} {
		assert.Contains(t, u.ok(args...), url)
	}
	repo.Merge(1, "squash")
	u.awaitOutput(`(?s)Work +landed\n.*Pull request +#1 was merged`, "queue")
	u.ok("accept", decode[client.Task](u, "run", "touch other").Id)
	hears(`^.*A pull request has changed.*#1 was opened.*` + url + `.*\n.*#1 was merged.*\n.*Work was accepted.*\n$`)
}
