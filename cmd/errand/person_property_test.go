//go:build linux || darwin

package main_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

// TestAPersonWorksBesideTheAgentAndLosesNothing runs every scenario once, in a seeded order. A person works in the
// project between the scenarios, and whenever a scenario leaves the agent unable to write.
func TestAPersonWorksBesideTheAgentAndLosesNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := newEvening(t, seed)
			type scene struct {
				play     func(worktree bool)
				worktree bool
			}
			scenes := []scene{{e.mergeConflicts, true}, {e.agentTakesAPersonsBranch, true}, {e.landOnThePersonsBranch, true}, {e.landOverUncommittedWork, true}}
			for _, play := range []func(bool){e.push, e.failAndRetry, e.failAndSkip, e.waitForQuota, e.pause, e.killRunner, e.moveProject} {
				scenes = append(scenes, scene{play, false}, scene{play, true})
			}
			for _, i := range e.random.Perm(len(scenes)) {
				e.personWorks()
				scenes[i].play(scenes[i].worktree)
				e.undoSomething(scenes[i].worktree)
				e.check()
			}
			assert.Positive(t, e.undone)
			assert.Positive(t, e.pushed)
		})
	}
}

// evening is the test's state: a repository, a runner, and what is expected of them.
type evening struct {
	*user
	server  *apptest.Server
	random  *rand.Rand
	bot     *user
	runner  *process
	project *user
	tasks   map[bool]string // the latest, by whether it has a worktree
	count   int             // makes names
	undone  int
	pushed  int

	personal string   // the person's lines and branches, as they left them
	finished []string // the prompts that must have run to their end, in order
}

func newEvening(t *testing.T, seed uint64) *evening {
	t.Helper()
	u := newUser(t)
	server := apptest.Start(t)
	u = u.with("ERRAND_URL="+server.URL, "ERRAND_TOKEN="+server.Admin.Token)
	e := &evening{
		user: u, server: server, random: rand.New(rand.NewPCG(seed, 0)), project: u.in("shop"), tasks: map[bool]string{},
		bot: u.with("ERRAND_TOKEN=" + server.NewBot("bot").Token),
	}
	e.save("finished", "")
	e.project.runScript(`git init -qb main; git config user.name Admin; git config user.email admin@example.com
		echo person >notes.txt; git add .; git commit -qm Begin; git clone -q --bare . ../remote.git; git remote add origin "$(cd .. && pwd)/remote.git"; git fetch -q`)
	e.personal = e.readPersonal()
	e.startRunner()
	return e
}

func (e *evening) startRunner() {
	e.runner = e.bot.start("runner", "--lease", "1h", "--agent", "command", "--project", "shop="+e.project.dir, "--", "sh", "-c", `eval "$(cat)"`)
	e.runner.await("runner online")
}

func (e *evening) name() string {
	e.count++
	return strconv.Itoa(e.count)
}

func (e *evening) readPersonal() string {
	return e.project.runScript(`grep -r --exclude-dir=.git ^person . | sort; git for-each-ref refs/heads | grep -v heads/errand/; git symbolic-ref HEAD`)
}

func (e *evening) check() {
	e.t.Helper()
	require.Equal(e.t, e.personal, e.readPersonal(), "what the person wrote")
	require.Empty(e.t, e.project.runScript(`git grep -l '^<<<<<<<' $(git rev-list --branches) || true`), "commits with conflict markers")
	require.Equal(e.t, strings.Join(e.finished, " "), strings.Join(strings.Fields(e.read("finished")), " "), "the prompts that ran to their end")
}

// personDoes runs a script in the project, after checking that nothing was lost since the last one.
func (e *evening) personDoes(script string) {
	e.t.Helper()
	require.Equal(e.t, e.personal, e.readPersonal(), "what the person wrote")
	e.t.Log("the person:", script)
	e.project.runScript(script)
	e.personal = e.readPersonal()
}

// personWorks writes a new file, and takes two more actions. Git may refuse a switch or a merge, as it would for a
// real person.
func (e *evening) personWorks() {
	e.t.Helper()
	const otherBranch = `$(git branch --format='%(refname:short)' --list PATTERN | tail -1)`
	actions := []string{
		`echo person NAME >>notes.txt`,
		`for f in $(ls agent-* 2>/dev/null | tail -1); do echo person NAME >>$f; done`,
		`git add notes.txt mine-*; git commit -qm NAME --allow-empty`,
		`git switch -qc topic-NAME`,
		`git switch -q main || true`,
		`git merge -q --no-edit ` + strings.Replace(otherBranch, "PATTERN", "main 'topic-*'", 1) + ` || git merge --abort || true`,
		`git merge -q --no-edit ` + strings.Replace(otherBranch, "PATTERN", "'errand/*'", 1) + ` || git merge --abort || true`,
	}
	script := []string{`echo person NAME >mine-NAME.txt`}
	for _, i := range e.random.Perm(len(actions))[:2] {
		script = append(script, actions[i])
	}
	e.personDoes(strings.ReplaceAll(strings.Join(script, "; "), "NAME", e.name()))
}

// prompt returns a script that writes a file, runs the given commands, and records that it has finished. GATE stands
// for a file that the scenario creates later.
func (e *evening) prompt(name, middle string) string {
	middle = strings.ReplaceAll(middle, "GATE", filepath.Join(e.dir, "gate-"+name))
	return fmt.Sprintf("echo agent >>agent-%[1]s.txt; %[2]s; echo %[1]s >>%[3]s", name, middle, filepath.Join(e.dir, "finished"))
}

// queue adds a prompt with a plain one after it, to the latest task or as the first of a new one.
func (e *evening) queue(worktree bool, middle string) (name string) {
	name, next := e.name(), e.name()
	first, second := e.prompt(name, middle), e.prompt(next, "true")
	e.t.Logf("worktree %t: %s", worktree, first)
	if e.tasks[worktree] == "" || e.random.IntN(2) == 0 {
		e.tasks[worktree] = e.ok("run", "--detach", "--worktree="+strconv.FormatBool(worktree), first, "--then", second)
	} else {
		e.ok("queue", "add", e.tasks[worktree], first, second)
	}
	e.finished = append(e.finished, name, next)
	return name
}

func (e *evening) openGate(name string) { e.save("gate-"+name, "") }

func (e *evening) task(worktree bool) gjson.Result {
	return e.server.Admin.Do(`query($id: ID!) { task(id: $id) { status currentExecution { error { code } retryOf { status } session {
		id holdReason pretasks { id } branchState { branch }
	} } } }`, apptest.Vars{"id": e.tasks[worktree]}).Get("task")
}

// claims returns the runner's records of the executions that it has not finished with.
func (e *evening) claims() (records string) {
	paths, _ := filepath.Glob(filepath.Join(e.dataDir, "runner", "claims", "*", "execution.json"))
	for _, path := range paths {
		if record, _ := os.ReadFile(path); strings.Contains(string(record), "session_") {
			records += string(record)
		}
	}
	return records
}

// awaitTask waits until the task has a value at a path, and the runner is idle.
func (e *evening) awaitTask(worktree bool, path, value string) {
	e.t.Helper()
	agenttest.Eventually(e.t, path+" "+value, func() bool { return e.task(worktree).Get(path).String() == value && e.claims() == "" })
}

// awaitQueue waits until the queue is empty. It lifts the holds that are caused by a person switching branches.
func (e *evening) awaitQueue(worktree bool) {
	e.t.Helper()
	agenttest.Eventually(e.t, "the queue", func() bool {
		task := e.task(worktree)
		if !worktree && task.Get("currentExecution.session.holdReason").Str == "REPOSITORY" || task.Get("currentExecution.error.code").Str == "BRANCH_CHANGED" {
			e.ok("queue", "next", e.tasks[worktree])
		}
		return task.Get("status").Str == "COMPLETED" && task.Get("currentExecution.session.pretasks.#").Int() == 0 && e.claims() == ""
	})
}

func (e *evening) failAndRetry(worktree bool) {
	name := e.queue(worktree, "[ -e GATE ] || exit 1")
	e.awaitTask(worktree, "status", "FAILED")
	e.personWorks()
	e.openGate(name)
	e.ok("queue", []string{"retry", "next"}[e.random.IntN(2)], e.tasks[worktree])
	e.awaitQueue(worktree)
}

func (e *evening) failAndSkip(worktree bool) {
	name := e.queue(worktree, "[ -e GATE ] || exit 1")
	e.awaitTask(worktree, "status", "FAILED")
	e.personWorks()
	e.openGate(name)
	e.ok("queue", "skip", e.tasks[worktree])
	e.finished = slices.DeleteFunc(e.finished, func(other string) bool { return other == name })
	e.awaitQueue(worktree)
}

func (e *evening) waitForQuota(worktree bool) {
	reset := e.server.Clock.Now().Add(24 * time.Hour).Unix()
	name := e.queue(worktree, fmt.Sprintf(`[ -e GATE ] || { touch GATE.met; echo %d >"$ERRAND_QUOTA_FILE"; exit 75; }`, reset))
	e.awaitFile("gate-" + name + ".met")
	e.awaitTask(worktree, "currentExecution.retryOf.status", "FAILED")
	e.personWorks()
	e.openGate(name)
	e.ok("bot", "release", "bot")
	e.awaitQueue(worktree)
}

const waitAtGate = `echo $$ >GATE.pid; until [ -e GATE ]; do sleep 0.02; done`

func (e *evening) awaitFile(name string) {
	agenttest.Eventually(e.t, name, func() bool {
		_, err := os.Stat(filepath.Join(e.dir, name))
		return err == nil
	})
}

func (e *evening) pause(worktree bool) {
	name := e.queue(worktree, waitAtGate)
	e.awaitFile("gate-" + name + ".pid")
	e.ok("task", "pause", e.tasks[worktree])
	agenttest.Eventually(e.t, "the pause", func() bool { return strings.Contains(e.claims(), `"idle":true`) })
	e.personWorks()
	e.openGate(name)
	e.ok("task", "resume", e.tasks[worktree])
	e.awaitQueue(worktree)
}

func (e *evening) killRunner(worktree bool) {
	name := e.queue(worktree, waitAtGate)
	agent := agenttest.PID(e.t, filepath.Join(e.dir, "gate-"+name+".pid"))
	require.NoError(e.t, e.runner.cmd.Process.Kill())
	e.runner.exits(-1)
	agenttest.Eventually(e.t, "the agent's end", func() bool { return syscall.Kill(agent, 0) != nil })
	e.personWorks()
	e.openGate(name)
	e.startRunner()
	agenttest.Eventually(e.t, "the retry or a hold", func() bool {
		run := e.task(worktree).Get("currentExecution")
		return run.Get("retryOf.status").Exists() || run.Get("session.holdReason").Str != ""
	})
	e.server.Clock.Advance(time.Minute)
	e.awaitQueue(worktree)
}

func (e *evening) moveProject(worktree bool) {
	name := e.queue(worktree, "[ -e GATE ] || exit 1")
	e.awaitTask(worktree, "status", "FAILED")
	e.runner.interrupt().exits(0)
	moved := filepath.Join(e.dir, "shop-"+name)
	require.NoError(e.t, os.Rename(e.project.dir, moved))
	e.project.dir = moved
	e.personWorks()
	e.startRunner()
	e.openGate(name)
	e.ok("queue", "retry", e.tasks[worktree])
	e.awaitQueue(worktree)
}

// runAlone runs one prompt that may hold its queue, in a task that no later scenario uses.
func (e *evening) runAlone(script string) (task string) {
	name := e.name()
	e.tasks[true] = e.ok("run", "--detach", "--worktree", e.prompt(name, script))
	e.finished = append(e.finished, name)
	agenttest.Eventually(e.t, script, func() bool {
		return slices.Contains([]string{"COMPLETED", "FAILED"}, e.task(true).Get("status").Str) && e.claims() == ""
	})
	task, e.tasks[true] = e.tasks[true], ""
	return task
}

func (e *evening) mergeConflicts(bool) {
	branch := "clash-" + e.name()
	e.personDoes(`blob=$(echo person | git hash-object -w --stdin); tree=$(printf '100644 blob %s\t` + branch + `\n' $blob | git mktree)
		git branch ` + branch + ` $(git commit-tree -p HEAD -m Clash $tree)`)
	e.runAlone(fmt.Sprintf("echo agent >%[1]s; git add -A; git commit -qm Mine; git merge %[1]s || true", branch))
}

func (e *evening) agentTakesAPersonsBranch(bool) {
	branch := "spare-" + e.name()
	e.personDoes("git branch " + branch)
	e.runAlone("git checkout -q " + branch + "; echo junk >junk.txt")
}

// land returns the code of the landing's failure, or "".
func (e *evening) land(worktree bool, input apptest.Vars) string {
	input["sessionId"] = e.task(worktree).Get("currentExecution.session.id").Str
	e.server.Admin.Do(`mutation($input: LandSessionInput!) { landSession(input: $input) { execution { id } } }`, apptest.Vars{"input": input})
	agenttest.Eventually(e.t, "the landing", func() bool {
		return slices.Contains([]string{"COMPLETED", "FAILED"}, e.task(worktree).Get("status").Str) && e.claims() == ""
	})
	return e.task(worktree).Get("currentExecution.error.code").Str
}

// uncommitted returns all that the person has not committed, with what is staged.
func (e *evening) uncommitted() string {
	return e.project.runScript(`git status --porcelain; git diff; git diff --cached; git stash list; grep -r --exclude-dir=.git ^person . | sort`)
}

// landOnThePersonsBranch moves the branch that the person is working on, and only forwards.
func (e *evening) landOnThePersonsBranch(bool) {
	e.tasks[true] = e.runAlone("true")
	e.personDoes(`git add mine-*; git commit -qm Mine --allow-empty; echo person staged >>notes.txt; git add notes.txt; echo person unstaged >>notes.txt`)
	branch, tip, before := e.project.runScript(`git branch --show-current`), e.project.runScript(`git rev-parse HEAD`), e.uncommitted()
	require.Empty(e.t, e.land(true, apptest.Vars{"base": strings.TrimSpace(branch), "squash": e.random.IntN(2) == 0}))
	require.Equal(e.t, before, e.uncommitted())
	require.Equal(e.t, tip, e.project.runScript(`git rev-parse HEAD^`))
	e.personal, e.tasks[true] = e.readPersonal(), ""
}

func (e *evening) landOverUncommittedWork(bool) {
	file := "wanted-" + e.name() + ".txt"
	e.tasks[true] = e.runAlone("echo agent >" + file)
	e.personDoes("echo person >" + file)
	before := e.uncommitted()
	require.Equal(e.t, "LANDING_FAILED", e.land(true, apptest.Vars{}))
	require.Equal(e.t, before, e.uncommitted())
	e.personDoes("mv " + file + " mine-" + file)
	e.tasks[true] = ""
}

// push may be refused, if the prompts' changes cannot be told from the person's, but must touch nothing either way.
func (e *evening) push(worktree bool) {
	e.queue(worktree, "true")
	e.awaitQueue(worktree)
	e.personWorks()
	before := e.uncommitted()
	if e.land(worktree, apptest.Vars{"mode": "PUSH", "base": "main"}) == "" {
		e.pushed++
	}
	require.Equal(e.t, before, e.uncommitted())
	if branch := e.task(worktree).Get("currentExecution.session.branchState.branch").Str; !worktree && branch != "" {
		require.Empty(e.t, e.project.runScript(`git log -p origin/main..`+branch+` | grep '^+person .' || true`), "the person's lines on the pushed branch")
	}
	e.tasks[worktree] = ""
}

// undoSomething tries to undo the last two prompts. An undo may hit a conflict, but must still lose nothing.
func (e *evening) undoSomething(worktree bool) {
	task := e.tasks[worktree]
	if task == "" {
		return
	}
	count := int(gjson.Get(e.ok("queue", task, "--json"), "prompts.#").Int())
	for _, back := range e.random.Perm(2) {
		undo := e.start("undo", task, strconv.Itoa(count-back))
		agenttest.Eventually(e.t, "the undo", undo.ended)
		if undo.cmd.ProcessState.Success() {
			e.undone++
		}
		e.t.Log("undo:", undo.stderr.String())
	}
	agenttest.Eventually(e.t, "the runner", func() bool { return e.claims() == "" })
}
