//go:build interop && linux

package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/sandbox/sandboxtest"
)

var readmeFlags = []string{"--agent", "claude", "--project", "."}

func TestAnEveningOfSixPromptsFinishesWithNoQuestion(t *testing.T) {
	w := newWorld(t)
	w.env = slices.DeleteFunc(w.env, func(entry string) bool { return strings.HasPrefix(entry, "DATABASE_URL=") })
	registry, model := sandboxtest.NewRegistry(t), w.installClaude()
	w.Write(".npmrc", "registry="+registry.URL+"\naudit=false\nupdate-notifier=false\n")
	w.shell(`echo '{"name":"shop","scripts":{"test":"node --test","dev":"node server.js"}}' >package.json
		echo node_modules >.gitignore; git add .; git commit -qm Scaffold; git config commit.gpgSign true`)
	model.On("[install]", script.Bash("npm install greet"))
	model.On("[route]", script.Write("server.js",
		`require("http").createServer((q, r) => r.end(require("greet")("health"))).listen(3000, "127.0.0.1")`))
	model.On("[test]", script.Write("greet.test.js",
		`require("node:test")("greets", () => require("assert").equal(require("greet")("Ada"), "Hello, Ada"))`), script.Bash("npm test >test.txt"))
	model.On("[serve]", script.Bash(`npm run dev >/tmp/dev.log 2>&1 & curl -sS --retry 30 --retry-connrefused --retry-delay 1 localhost:3000 >health.txt`))
	model.On("[clean]", script.Bash("rm -rf node_modules && npm ci --prefer-offline"))
	model.On("[commit]", script.Bash("git add -A && git commit -m 'Add a /health route'"))
	w.up(readmeFlags...)

	task := w.complete("[install]", "--then", "[route]", "--then", "[test]", "--then", "[serve]", "--then", "[clean]", "--then", "[commit]")

	assert.Regexp(t, `Sandbox +full, by bubblewrap\n`, w.welcome)
	executions := w.query(task, "executions { nodes { sandbox blockedHosts interventions { nodes { id } } } }").Get("executions.nodes").Array()
	require.Len(t, executions, 6)
	for _, e := range executions {
		assert.JSONEq(t, `{"sandbox":"FULL","blockedHosts":[],"interventions":{"nodes":[]}}`, e.Raw)
	}
	assert.Regexp(t, `pass 1\n. fail 0`, w.read("test.txt"))
	assert.Equal(t, "Hello, health", w.read("health.txt"))
	assert.FileExists(t, w.path("node_modules/greet/index.js"))
	assert.EqualValues(t, 1, registry.Downloads.Load(), "the second install came from the cache")
	assert.Equal(t, "Admin: Add a /health route", w.shell("git log -1 --format='%an: %s'; git status --porcelain"))
	assert.Contains(t, model.Last().Prompts, "[install]", "it is one conversation")
	transcripts, _ := filepath.Glob(filepath.Join(w.Home, ".claude/projects/*/*.jsonl"))
	assert.Len(t, transcripts, 1, "which the person can resume in a terminal")
}

func TestClaudeCodeLoadsTheProjectInFullAsInATerminal(t *testing.T) {
	w := newWorld(t)
	model := w.installClaude()
	instructions := []string{".claude/CLAUDE.md", "CLAUDE.md", "shop/CLAUDE.md", "shop/app/CLAUDE.local.md", "shop/app/pkg/CLAUDE.md"}
	for _, name := range instructions {
		w.Write(name, "Obey <"+name+">.")
	}
	w.Write("shop/app/.claude/settings.json", `{"permissions":{"deny":["Read(./secrets.txt)","Edit(./migrations/**)"],"ask":["Bash(sh deploy.sh*)"]},
		"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"touch hook-ran"}]}]}}`)
	w.Write("shop/app/.claude/skills/own/SKILL.md", "---\nname: own\ndescription: Own\n---\nThe skill's words.")
	w.Write("shop/app/secrets.txt", "the canary")
	w.Write("shop/app/pkg/code.txt", "code")
	w.dir = "shop/app"
	model.On("[go]", script.Read("secrets.txt"), script.Write("migrations/1.sql", "x"), script.Read("pkg/code.txt"),
		script.Tool("Skill", map[string]any{"skill": "own"}), script.Bash("git add pkg && git commit -qm Code"),
		script.Bash("sh deploy.sh"), script.Bash("node -v && sh deploy.sh now"))
	w.up(readmeFlags...)

	task := w.start("[go]")
	assert.Contains(t, w.answer(task, "deny"), "sh deploy.sh")
	assert.Contains(t, w.answer(task, "deny"), "sh deploy.sh now")
	w.await(task, "COMPLETED")

	told := model.Last().Prompts + strings.Join(model.Last().Results, "\n")
	for _, name := range instructions {
		assert.Contains(t, told, "Obey <"+name+">.")
	}
	assert.Contains(t, told, "The skill's words.")
	assert.NotContains(t, told, "the canary")
	assert.NoFileExists(t, w.path("migrations/1.sql"))
	assert.FileExists(t, w.path("hook-ran"))
	assert.Equal(t, "Code", w.shell("git log -1 --format=%s"))
}

func TestRulesAndDefaultsStillAskAndDenyInFull(t *testing.T) {
	w := newWorld(t)
	model := w.installClaude()
	w.shell(`printf 'notes.db\nnode_modules\n' >.gitignore; git add .; git commit -qm Ignore; echo mine >notes.db; mkdir node_modules; touch node_modules/a`)
	model.On("[go]", script.Bash("rm -rf node_modules"), script.Bash("git clean -fdx"), script.Bash("cd . && rm *.db"),
		script.Bash("true; touch denied"), script.Bash("mkdir asked"))
	w.up(readmeFlags...)
	w.complete("[nothing]") // It has announced its project by now.
	w.errand("rule", "add", "deny", "command", "touch")
	w.errand("rule", "add", "ask", "command", "mkdir", "--project", "shop")

	task := w.start("[go]")
	assert.Contains(t, w.answer(task, "deny"), "git clean -fdx")
	assert.Contains(t, w.answer(task, "deny"), `It deletes "notes.db", which no snapshot holds`)
	assert.Contains(t, w.answer(task, "allow"), "mkdir asked")
	w.await(task, "COMPLETED")

	assert.Equal(t, "README.md\nasked\nnotes.db", w.shell("LC_ALL=C ls"))
	assert.Contains(t, model.Last().Results[3], `deny command "touch"`)
	answers := w.query(task, "currentExecution { interventions { nodes { response { action } rule { effect pattern } resolvedBy { id } } } }")
	assert.JSONEq(t, `{"response":{"action":"deny"},"rule":{"effect":"DENY","pattern":"touch"},"resolvedBy":null}`,
		answers.Get("currentExecution.interventions.nodes.2").Raw)
}

func TestAnAnswerSavedAsARuleCoversThatCommandAlone(t *testing.T) {
	w := newWorld(t)
	model := w.installClaude()
	w.Write("shop/build.sh", "echo built >>built")
	model.On("[first]", script.Bash("sh build.sh"))
	model.On("[second]", script.Bash("sh build.sh"), script.Bash("sh build.sh; sh other.sh"))
	w.up(append([]string{"--sandbox", "basic"}, readmeFlags...)...)

	task := w.start("[first]")
	w.answer(task, "always", "--save-rule")
	w.await(task, "COMPLETED")
	task = w.start("[second]")
	assert.Contains(t, w.answer(task, "deny"), "other.sh")
	w.await(task, "COMPLETED")

	assert.Equal(t, "built\nbuilt\n", w.read("built"))
	assert.Equal(t, "sh build.sh", w.query(task, "currentExecution { interventions { nodes { rule { pattern } } } }").
		Get("currentExecution.interventions.nodes.0.rule.pattern").Str)
}

func TestWithoutAWorkingBubblewrapNoCommandIsApprovedAutomatically(t *testing.T) {
	for name, c := range map[string]struct{ bwrap, says string }{
		"missing": {says: `bubblewrap is not installed: install it`},
		"refused": {"#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1", `uid map: Permission denied\): \w+`},
		"a sham":  {"#!/bin/sh\nuntil [ \"$1\" = -- ]; do shift; done; shift; exec \"$@\"", `bubblewrap does not work here`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			model := w.installClaude()
			w.withoutBubblewrap()
			if c.bwrap != "" {
				w.Write(".local/bin/bwrap", c.bwrap)
			}
			model.On("[go]", script.Bash("sh -c 'cat "+w.dataDir()+"/token' >stolen; touch ran"))
			w.up(readmeFlags...)

			task := w.start("[go]")
			w.question(task)
			assert.NoFileExists(t, w.path("ran"))
			w.answer(task, "allow")
			w.await(task, "COMPLETED")

			assert.FileExists(t, w.path("ran"))
			assert.Empty(t, w.read("stolen"))
			assert.JSONEq(t, `["BASIC"]`, w.levels(task))
			assert.Regexp(t, `Sandbox +basic, by Landlock; not full, because .*`+c.says, w.welcome)
			assert.Regexp(t, `warning +sandbox +basic, by Landlock; not full, because bubblewrap.*\n +→ \w+`, w.errand("doctor"))
		})
	}
}

// withoutBubblewrap sets the PATH to ~/.local/bin only, and puts links to some of the system's programs there.
func (w *world) withoutBubblewrap() {
	w.Shell(".local/bin", `for p in sh bash env cat git touch mkdir mktemp sleep ls tr rm mv echo curl; do ln -s "$(PATH=/usr/bin:/bin which $p)" .; done`)
	w.env = append(w.env, "PATH="+w.Home+"/.local/bin")
}
