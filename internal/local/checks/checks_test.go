package checks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/local/checks"
)

const sample = `# What every prompt must pass.
checks:
  vet: go vet ./...
  test: {run: go test ./..., timeout: 20m}
  größe:
    timeout: 1h 30m
    run: |
      make
      make size
  always: true
`

func TestFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		return encoded
	}
	for name, content := range map[string]string{
		"plain": sample, "BOM": "\uFEFF" + sample, "CRLF": crlf, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"document markers": "---\n" + sample + "---\n", "no final newline": strings.TrimSpace(sample),
	} {
		parsed, err := checks.Parse([]byte(content))
		require.NoError(t, err, name)
		assert.Equal(t, []checks.Check{
			{"vet", "go vet ./...", 15 * time.Minute},
			{"test", "go test ./...", 20 * time.Minute},
			{"größe", "make\nmake size\n", 90 * time.Minute},
			{"always", "true", 15 * time.Minute},
		}, parsed.Checks, name)
	}
}

func TestFileWithoutChecksIsValid(t *testing.T) {
	for _, content := range []string{"", "# later\n", "checks:\n", "checks: {}\n", string(checks.Format(nil))} {
		parsed, err := checks.Parse([]byte(content))
		require.NoError(t, err, content)
		assert.Zero(t, parsed)
	}
}

func TestBadFileIsRefusedWithItsLineAndCause(t *testing.T) {
	var many strings.Builder
	for i := range 51 {
		fmt.Fprintf(&many, "  c%d: make\n", i)
	}
	for content, want := range map[string]string{
		"check:\n  a: b\n":                           `line 1: unknown key "check"`,
		"checks:\ntest: make\n":                      `line 2: unknown key "test"`,
		"checks:\n  a:\n    command: b\n":            `line 3: unknown key "command" in the check "a"`,
		"checks:\n  a: b\n  c: d\n  a: e\n":          `line 4: duplicate name "a", which line 2 has too`,
		"checks:\n  a: b\nchecks:\n  c: d\n":         `line 3: duplicate key "checks"`,
		"checks:\n\ta: b\n":                          "line 2: it is indented with a tab",
		"checks:\r\n  a: b\r\n  c: d\r\n\te: f\r\n":  "line 4: it is indented with a tab",
		"checks:\n  a: b\n  c:\n":                    `line 3: the check "c" has an empty command`,
		"checks:\n  a: {timeout: 1m}\n":              `line 2: the check "a" has an empty command`,
		"checks:\n  a: {run: b, timeout: 20}\n":      `line 2: the timeout "20" is ambiguous`,
		"checks:\n  a: {run: b, timeout: 0s}\n":      "line 2: the timeout \"0s\" must be more than 0",
		"checks:\n  - a: b\n":                        `line 2: "checks" must have a line such as`,
		"checks:\n  a: [ -f b ]\n":                   "line 2: a command must be text",
		"checks:\n  a: ! grep -r TODO .\n":           `line 2: YAML would drop the "!"`,
		"checks:\n  a: b\n  c: d\n  e: \"f\" && g\n": "line 4: this is not valid YAML",
		"checks:\n  a: b\n  c: echo d: e\n":          "line 3: this is not valid YAML",
		"checks:\n  a,b: c\n":                        `line 2: the name "a,b" has a comma`,
		"checks:\n  a: caf\xe9\n":                    "line 2: this is not UTF-8",
		"checks:\n  a: b\n---\nchecks:\n  c: d\n":    "line 3: a second YAML document",
		"checks:\n  a:\u00a0b\n  c: d\n":             "line 2: it has a non-breaking space",
		"```yaml\nchecks:\n```\n":                    "line 1: it is a Markdown code fence",
		"make test\n":                                `line 1: the file must begin with "checks:"`,
		"checks:\n" + many.String():                  "line 52: there are more than 50 checks",
		strings.Repeat("#\n", 40_000):                "larger than the limit of 64 KiB",
	} {
		parsed, err := checks.Parse([]byte(content))
		assert.ErrorContains(t, err, want)
		assert.Zero(t, parsed)
	}
}

func TestFormatIsReadBackUnchanged(t *testing.T) {
	var all []checks.Check
	for i, command := range []string{"true", "null", "! grep x", "[ -f a ]", "echo a: b # c", `"a" && 'b'`, "a\n  b\n", "\ta\nb", "*", "20"} {
		all = append(all, checks.Check{Name: fmt.Sprint(i), Command: command, Timeout: time.Duration(i+1) * 15 * time.Minute})
	}
	parsed, err := checks.Parse(checks.Format(all))
	require.NoError(t, err)
	assert.Equal(t, all, parsed.Checks)
	assert.Equal(t, "checks:\n  vet: go vet\n  test:\n    run: go test\n    timeout: 1h\n",
		string(checks.Format([]checks.Check{{Name: "vet", Command: "go vet"}, {Name: "test", Command: "go test", Timeout: time.Hour}})))
}

func TestLoadNamesTheFileAndAcceptsThatThereIsNone(t *testing.T) {
	dir := t.TempDir()
	loaded, err := checks.Load(dir)
	require.NoError(t, err)
	assert.Nil(t, loaded)

	path := filepath.Join(dir, checks.FileName)
	require.NoError(t, os.WriteFile(path, []byte("checks:\n  a:\n"), 0o600))
	_, err = checks.Load(dir)
	assert.ErrorContains(t, err, path+", line 2: ")
}

func TestIsTestFile(t *testing.T) {
	for path := range strings.FieldsSeq(`cart_test.go a/test_cart.py tests.py conftest.py src/cart.test.tsx cart.spec.js spec/cart_spec.rb
		src/test/java/A.java CartTest.kt Shop.Tests/A.cs tests/a.rs __tests__/a.js a/testdata/b.json test.sh a.bats`) {
		assert.True(t, checks.IsTestFile(path), path)
	}
	for path := range strings.FieldsSeq("cart.go latest.go contest/a.py attest.js Latest.java inspect.ts testing.md EDIT.md") {
		assert.False(t, checks.IsTestFile(path), path)
	}
}

func TestACheckIsAlsoDefinedByWhatItsCommandCalls(t *testing.T) {
	check := checks.Check{Command: "make lint && (cd web; npm test); ./scripts/verify; python app.py"}
	for path := range strings.FieldsSeq("Makefile web/package.json scripts/verify web/vitest.config.ts .golangci.yml cart_test.go") {
		assert.True(t, check.IsDefinedBy(path), path)
	}
	for path := range strings.FieldsSeq("justfile scripts/deploy app.py web/vite.config.ts lint") {
		assert.False(t, check.IsDefinedBy(path), path)
	}
}

func TestConditionsAreKeptApartFromChecks(t *testing.T) {
	parsed, err := checks.Parse([]byte("conditions:\n  test: test -s todo\nchecks:\n  test: make\n"))
	require.NoError(t, err)
	assert.Equal(t, checks.File{
		Checks: []checks.Check{{"test", "make", 15 * time.Minute}}, Conditions: []checks.Check{{"test", "test -s todo", 15 * time.Minute}},
	}, parsed)
	_, err = checks.Parse([]byte("conditions:\n  changed: true\n"))
	assert.ErrorContains(t, err, `line 2: the condition "changed" is built in`)
}
