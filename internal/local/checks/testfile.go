package checks

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var testFile = regexp.MustCompile(`(?i:(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e|[^/]+\.tests)/)` + // by folder
	`|(?i:(^|/)(test[_-][^/]*|tests?\.\w+|conftest\.py)$)` + // test_cart.py, tests.py
	`|(?i:[._-](tests?|spec|unittest|cy)\.\w+$)` + // cart_test.go, cart.spec.ts
	`|[a-z0-9](Tests?|Spec|IT)\.\w+$` + // CartTest.java
	`|\.(bats|feature|snap)$`)

// IsTestFile reports whether a slash-separated path is a test or a test's data, by the common languages' conventions.
func IsTestFile(file string) bool { return testFile.MatchString(file) }

// toolConfig matches the files that tell a test runner or a linter what to run and what to overlook.
var toolConfig = regexp.MustCompile(`(?i)(^|/)((jest|vitest|playwright|cypress|karma|eslint)\.conf(ig)?\.\w+|\.(mocharc|eslintrc|golangci|rubocop)[.\w]*` +
	`|pytest\.ini|tox\.ini|noxfile\.py|mypy\.ini|\.?ruff\.toml|\.flake8|\.rspec|phpunit\.xml[.\w]*|biome\.jsonc?)$`)

// scriptFiles has, for each program that runs a project's own scripts, the files that define those.
var scriptFiles = map[string][]string{
	"make": {"Makefile", "makefile", "GNUmakefile"},
	"just": {"justfile", "Justfile", ".justfile"},
	"task": {"Taskfile.yml", "Taskfile.yaml"},
	"rake": {"Rakefile"},
	"npm":  {"package.json"}, "pnpm": {"package.json"}, "yarn": {"package.json"}, "bun": {"package.json"},
	"deno": {"deno.json", "deno.jsonc"},
}

// IsDefinedBy reports whether a file says what the check tests: it is a test, a tool's configuration, a script that the
// command runs, or the Makefile or the like of a program that it names.
func (c Check) IsDefinedBy(file string) bool {
	if IsTestFile(file) || toolConfig.MatchString(file) {
		return true
	}
	words := strings.FieldsFunc(c.Command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()\"'", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		isScript := strings.HasPrefix(word, "./") || path.Ext(word) == ".sh"
		return isScript && path.Clean(word) == file || slices.Contains(scriptFiles[word], path.Base(file))
	})
}
