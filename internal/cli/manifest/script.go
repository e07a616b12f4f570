package manifest

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scriptNames are the usual names of the scripts and targets for each role, the best first.
var scriptNames = map[string][]string{
	roleTest:      {"test", "tests", "test:ci", "test-ci", "test:run", "test:unit", "test-unit"},
	roleLint:      {"lint", "lint:ci", "lint:check", "vet"},
	roleTypecheck: {"typecheck", "type-check", "check-types", "check:types"},
}

// scripts are a manifest's named commands: the scripts of package.json, or the targets of a Makefile.
type scripts struct {
	source, language string
	byName           map[string]script
	// command returns the command line that runs a script.
	command func(name string) string
}

type script struct {
	// lines are shell commands, and needs are the other scripts that run along with it.
	lines, needs []string
}

// addScripts proposes the best usable script for each role. "check" stands in for a missing test script, as in GNU's
// conventions, and "build" for all of them.
func (p *project) addScripts(s scripts) {
	before := len(p.found)
	for _, role := range roles {
		names := scriptNames[role]
		if role == roleTest && s.language == entryPoint {
			names = append(slices.Clone(names), "check")
		} else if role == roleBuild && s.language != entryPoint && len(p.found) == before {
			names = []string{"build"}
		}
		for _, name := range names {
			if _, exists := s.byName[name]; exists && p.addScript(s, role, name) {
				break
			}
		}
	}
}

func (p *project) addScript(s scripts, role, name string) bool {
	command, calls := s.command(name), s.calls(name, map[string]bool{})
	for _, words := range calls {
		if reason := whyNoCheck(words); reason != "" {
			p.leaveOut(s.source, command, reason)
			return false
		}
	}
	if !slices.ContainsFunc(calls, doesWork) {
		p.leaveOut(s.source, command, "is a placeholder, which checks nothing")
		return false
	}
	if s.byName[name].ignoresFailure() {
		p.leaveOut(s.source, command, "ignores its own failure, so it would always pass")
		return false
	}
	if slices.ContainsFunc(calls, watchesUnlessCI) {
		command = "CI=true " + command
	}
	p.add(role, s.language, s.source, command)
	return true
}

func doesWork(words []string) bool {
	return !slices.Contains([]string{"echo", "printf", "exit", "true", "false", ":"}, words[0])
}

// forgiven matches a line that succeeds whatever its commands do.
var forgiven = regexp.MustCompile(`\|\|\s*(true|:|exit 0)\s*$`)

// ignoresFailure reports whether nothing that a script does can fail it.
func (s script) ignoresFailure() bool {
	return len(s.needs) == 0 && !slices.ContainsFunc(s.lines, func(line string) bool {
		return !forgiven.MatchString(line) && slices.ContainsFunc(shellCalls(line), doesWork)
	})
}

// scriptRunners are the programs whose arguments may name other scripts of the same manifest.
var scriptRunners = []string{"npm", "pnpm", "yarn", "bun", "deno", "composer", "make", "task", "npm-run-all", "run-s", "run-p", "concurrently"}

// calls returns the words of each program call that a script leads to, through the scripts that it runs.
func (s scripts) calls(name string, seen map[string]bool) (calls [][]string) {
	own, exists := s.byName[name]
	if !exists || seen[name] {
		return nil
	}
	seen[name] = true
	for _, other := range own.needs {
		if _, known := s.byName[other]; !known {
			calls = append(calls, []string{other}) // It is defined elsewhere, and may do real work.
		}
		calls = append(calls, s.calls(other, seen)...)
	}
	for _, line := range own.lines {
		for _, words := range shellCalls(line) {
			if calls = append(calls, words); !slices.Contains(scriptRunners, words[0]) {
				continue
			}
			for _, word := range words[1:] {
				for _, other := range s.matching(strings.TrimPrefix(word, "npm:")) {
					calls = append(calls, s.calls(other, seen)...)
				}
			}
		}
	}
	return calls
}

// matching returns the scripts that a name, or a pattern such as "test:*", stands for.
func (s scripts) matching(pattern string) (names []string) {
	if !strings.Contains(pattern, "*") {
		return []string{pattern}
	}
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		if matches, _ := path.Match(pattern, name); matches {
			names = append(names, name)
		}
	}
	return names
}

// shellCalls returns the words of each simple command in a line, without quotes. A line that the shell parser refuses,
// such as one with make's own functions, counts as one command.
func shellCalls(line string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return [][]string{strings.Fields(line)}
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				words = append(words, strings.Trim(line[word.Pos().Offset():word.End().Offset()], `"'`))
			}
			calls = append(calls, words)
		}
	}
	return calls
}

// call is a simple command's words. A program may follow a launcher such as npx, so it can be any of them.
type call []string

func (c call) runs(programs ...string) bool {
	return slices.ContainsFunc(c, func(word string) bool { return slices.Contains(programs, path.Base(word)) })
}

func (c call) has(words ...string) bool {
	return slices.ContainsFunc(c, func(word string) bool { return slices.Contains(words, strings.TrimSuffix(word, "=true")) })
}

// whyNoCheck says why a command cannot be part of a check, or returns "" if it can.
func whyNoCheck(c call) string {
	switch {
	case c[0] == "echo" || c[0] == "printf":
	case c.has("--watch", "--watchAll", "--watch-all", "--looponfail", "--continuous", "--auto-watch") && !c.has("false"),
		c.runs("nodemon", "watchexec", "entr", "ptw", "pytest-watch", "cargo-watch", "reflex", "onchange", "chokidar", "watch"),
		c.runs("tsc", "vue-tsc", "mocha", "vitest", "ava", "rollup", "webpack") && c.has("-w"),
		c.runs("vitest") && c.has("dev"),
		c.runs("ng") && c.has("test") && !c.has("--watch=false", "--no-watch", "false"),
		c.runs("karma") && c.has("start") && !c.has("--single-run"):
		return "watches for changes, and never ends"
	case c.has("--ui", "--interactive", "--pdb", "--inspect-brk"), c[0] == "read",
		c.runs("cypress") && c.has("open"),
		c.runs("docker", "podman") && c.has("-it", "-ti"):
		return "needs a terminal or a person"
	case c.has("--fix", "--write", "--updateSnapshot"):
		return "changes files instead of judging them"
	}
	return ""
}

// watchesUnlessCI reports whether a command starts a test runner that watches by default, except when CI is set.
func watchesUnlessCI(words []string) bool {
	c := call(words)
	return c.runs("vitest") && !c.has("run", "--run") || c.runs("react-scripts", "craco", "react-app-rewired") && c.has("test")
}
