//go:build linux || darwin

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// newRestartingUser returns a user whose server keeps the same database across restarts.
func newRestartingUser(t *testing.T) *user {
	t.Helper()
	return newUser(t).with("DATABASE_URL=" + testenv.Database(t))
}

// in returns the same user in another folder, which it creates. The path is relative to the user's folder.
func (u *user) in(dir string) *user {
	other := *u
	other.dir = filepath.Join(u.dir, dir)
	require.NoError(u.t, os.MkdirAll(other.dir, 0o700))
	return &other
}

// offering starts "errand up" with an agent that runs its prompt as a script.
func (u *user) offering(flags ...string) *process {
	p := u.start(append(append([]string{"up", "--agent", "command"}, flags...), "--", "sh", "-c", `eval "$(cat)"`)...)
	p.await("Ctrl-C")
	return p
}

func (u *user) runScript(script string) string {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), "sh", "-ec", `git() { command git -c user.name=Admin -c user.email=admin@example.com "$@"; }; `+script)
	cmd.Dir = u.dir
	out, err := cmd.CombinedOutput()
	require.NoError(u.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// stored returns a file of the data folder.
func (u *user) stored(name string) string {
	content, err := os.ReadFile(filepath.Join(u.dataDir, name))
	require.NoError(u.t, err)
	return strings.TrimSpace(string(content))
}

// api calls the running server as its first admin.
func (u *user) api() *apptest.Client { return apptest.At(u.t, u.stored("url"), u.stored("token")) }

func (u *user) awaitWaitingFor(task, reason string) {
	u.t.Helper()
	agenttest.Eventually(u.t, reason, func() bool {
		return gjson.Get(u.ok("task", "show", task, "--json"), "@dig:waitingFor|0").Str == reason
	})
}

func TestWorkWaitsForItsOwnFolder(t *testing.T) {
	for name, other := range map[string]string{"of another name": "blog", "of the same name": "clients/shop"} {
		t.Run(name, func(t *testing.T) {
			u := newRestartingUser(t)
			shop, blog := u.in("shop"), u.in(other)
			shop.runScript("touch a.txt; git init -q; git add .; git commit -qm Begin; cp -r . ../" + other)
			up := shop.offering("--project", ".")
			task, moved := shop.ok("task", "create", "nightly", "--instructions", "rm a.txt"), shop.ok("task", "create", "touch moved")
			up.interrupt().exits(0)

			up = blog.offering("--project", ".")
			blog.ok("task", "start", task)
			blog.ok("run", "touch own")
			blog.awaitWaitingFor(task, "PROJECT")
			blog.ok("task", "edit", moved, "--project", filepath.Base(other))
			blog.ok("task", "start", moved)
			blog.ok("task", "follow", moved)
			up.interrupt().exits(0)

			shop.offering("--project", ".")
			shop.ok("task", "follow", task)
			assert.Equal(t, "a.txt\nmoved\nown", blog.runScript("ls"))
			assert.Empty(t, shop.runScript("ls"))
		})
	}
}

func TestASessionGoesOnAfterItsFolderOrTheDataFolderHasMoved(t *testing.T) {
	u := newRestartingUser(t)
	u.in("shop").runScript("echo >.gitignore; git init -q; git add .; git commit -qm Begin")
	up := u.in("shop").offering("--project", ".")
	u.in("shop").ok("run", "echo 1 >one", "--then", "echo 2 >two")
	up.interrupt().exits(0)

	// Another folder is created at the old path, and is offered first.
	u.runScript("mv shop store")
	u.in("shop").offering("--project", ".").interrupt().exits(0)
	moved := filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.Rename(u.dataDir, moved))
	store := u.with("ERRAND_DATA_DIR=" + moved).in("store")
	store.offering("--project", ".")

	store.ok("queue", "send", "echo 3 >three")
	store.ok("queue", "follow")
	assert.Equal(t, []string{"one", "three", "two"}, decode[change](store, "diff").paths())
	store.ok("undo", "1")
	assert.Equal(t, "three\ntwo", store.runScript("ls"))
}

func TestTheDefaultSessionIsTheCallersOwnInTheCurrentProject(t *testing.T) {
	u := newRestartingUser(t)
	shop, blog := u.in("shop"), u.in("blog")
	u.offering("--project", "shop", "--project", "blog", "--project", u.in("empty").dir)
	shop.ok("run", "--project", "shop", "touch mine")
	blog.ok("run", "--project", "blog", "touch post")
	teammate := shop.with("ERRAND_URL="+u.stored("url"), "ERRAND_TOKEN="+u.api().NewMember("mate@example.com", "MEMBER").Token)
	teammate.ok("run", "--project", "shop", "touch theirs")

	for _, elsewhere := range []*user{u, u.in("empty")} {
		assert.Regexp(t, `name one: session_\w+ \("touch theirs" in shop\), session_\w+ \("touch post" in blog\)`, elsewhere.fails("undo"))
	}
	shop.in("sub").ok("undo")

	assert.Equal(t, "blog/post\nshop/theirs", u.runScript("find . -type f | cut -c3- | sort"))
}

func TestUpKeepsItsBotWhenThatIsRenamed(t *testing.T) {
	u := newRestartingUser(t)
	up := u.offering("--project", ".")
	task := u.ok("task", "create", "true")
	u.api().Do(`mutation($id: ID!) { updateBot(id: $id, input: {name: "builder"}) { bot { id } } }`,
		apptest.Vars{"id": gjson.Get(u.ok("bot", "list", "--json"), "0.id").Str})
	up.interrupt().exits(0)

	u.offering("--project", ".")

	u.ok("task", "start", task)
	u.ok("task", "follow", task)
	assert.Equal(t, `["builder"]`, gjson.Get(u.ok("bot", "list", "--json"), "#.name|@ugly").Raw)
}

func TestAQueueKeepsItsFolderAndFoldersThatOverlapTakeTurns(t *testing.T) {
	u := newRestartingUser(t)
	u.in("web")
	u.offering("--project", "all=.", "--project", "web")
	u.ok("bot", "edit", "local", "--max-concurrency", "4")
	note := func(word string) string { return "echo " + word + " >>" + filepath.Join(u.dir, "log") }

	first := u.ok("run", "--detach", "--project", "all", note("a1")+"; until [ -e open ]; do sleep 0.02; done", "--then", note("a2"), "--then", note("a3"))
	agenttest.Eventually(t, "the first prompt", func() bool { return u.runScript("cat log 2>/dev/null || true") == "a1" })
	second := u.ok("run", "--detach", "--project", "all", note("b1"), "--then", note("b2"))
	third := u.ok("run", "--detach", "--project", "web", note("c1"), "--then", note("c2"))
	u.awaitWaitingFor(third, "PROJECT")
	u.save("open", "")
	for _, task := range []string{first, second, third} {
		u.ok("task", "follow", task)
	}

	assert.Equal(t, "a1\na2\na3\nb1\nb2\nc1\nc2\n", u.read("log"))
}

func TestTwoBotsShareADataFolderAndARevokedTokenCutsNoRunOff(t *testing.T) {
	u := newUser(t)
	server := apptest.Start(t)
	u = u.with("ERRAND_URL="+server.URL, "ERRAND_TOKEN="+server.Admin.Token)
	start := func(bot string) *process {
		p := u.with("ERRAND_TOKEN=" + server.NewBot(bot).Token).start(append([]string{"runner"}, obeyingAgent...)...)
		p.await("runner online")
		return p
	}
	start("first")
	second := start("second")

	task := u.ok("run", "--detach", "--bot", "second", "touch begun; until [ -e open ]; do sleep 0.02; done; touch done")
	agenttest.Eventually(t, "the run", func() bool { return u.runScript("ls") == "begun" })
	u.ok("token", "revoke", gjson.Get(u.ok("token", "list", "--bot", "second", "--json"), "0.id").Str)
	second.await("takes no new work")
	u.save("open", "")

	u.ok("task", "follow", task)
	assert.Equal(t, []string{"begun", "done", "open"}, decode[change](u, "diff", task).paths())
	second.exits(1)
}

func TestOnlyTheSameFolderInheritsATask(t *testing.T) {
	const repository = "touch a.txt; git init -q; git add .; git commit -qm Begin"
	for name, c := range map[string]struct {
		begin, change, next string
		inherits            bool
	}{
		"a move to another disk":             {repository, "cp -r shop next; rm -rf shop", "next", true},
		"another clone":                      {repository, "git clone -q shop next; mv shop away", "next", false},
		"a plain folder where another was":   {"touch a.txt", "mv shop away; mkdir shop; touch shop/a.txt", "shop", false},
		"a repository where a plain one was": {"touch a.txt", "mv shop away; mkdir shop; cd shop; " + repository, "shop", false},
	} {
		t.Run(name, func(t *testing.T) {
			u := newRestartingUser(t)
			u.in("shop").runScript(c.begin)
			up := u.offering("--project", "shop=shop")
			task := u.ok("task", "create", "nightly", "--instructions", "rm a.txt")
			up.interrupt().exits(0)
			u.runScript(c.change)

			u.offering("--project", "shop="+c.next)
			u.ok("task", "start", task)

			if c.inherits {
				u.ok("task", "follow", task)
				assert.NoFileExists(t, filepath.Join(u.dir, c.next, "a.txt"))
				return
			}
			u.ok("run", "true")
			u.awaitWaitingFor(task, "PROJECT")
			assert.FileExists(t, filepath.Join(u.dir, c.next, "a.txt"))
		})
	}
}

func TestAnUndoOnAnotherBranchCanBeRepeatedAndAConflictHoldsTheQueue(t *testing.T) {
	u := newRestartingUser(t)
	u.runScript("echo >a; git init -qb main; git add .; git commit -qm Begin; git branch release")
	u.offering("--project", ".")
	u.ok("run", "echo x >x")
	u.runScript("git add .; git commit -qm Work; git switch -q release")
	assert.Contains(t, u.ok("undo"), "Nothing changed")
	u.runScript("git switch -q main")
	u.ok("undo", "1")
	assert.Equal(t, "a", u.runScript("ls"))

	u.runScript("echo ours >a; git commit -qam Ours; git switch -q release; echo theirs >a; git commit -qam Theirs")
	run := u.start("run", "git -c user.name=A -c user.email=a@example.com merge main || true", "--then", "touch next").exits(1)
	assert.Contains(t, run.stdout.String()+run.stderr.String(), "unresolved conflicts")
	assert.Equal(t, "a", u.runScript("ls"))
}

func TestAPlainFolderIsTheSameProjectOnlyIfItHasTheSameFiles(t *testing.T) {
	u := newRestartingUser(t)
	u.in("shop").runScript("echo shop >a.txt")
	up := u.offering("--project", "shop")
	task := u.ok("run", "--detach", "echo ran >>log")
	u.ok("task", "follow", task)
	up.interrupt().exits(0)

	u.runScript("cp -r shop backup; rm -r shop; mv backup shop")
	up = u.offering("--project", "shop")
	u.ok("task", "restart", task)
	u.ok("task", "follow", task)
	assert.Equal(t, "ran\nran", u.runScript("cat shop/log"))
	up.interrupt().exits(0)

	u.runScript("rm -r shop; mkdir shop; echo blog >shop/a.txt")
	u.offering("--project", "shop")
	u.ok("task", "restart", task)
	u.ok("run", "true")
	u.awaitWaitingFor(task, "PROJECT")
	assert.Equal(t, "a.txt", u.runScript("ls shop"))
}
