package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type files map[string]string

func (f files) propose(t *testing.T, save func(string) string) (*Proposal, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	for name, content := range f {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(save(content)), 0o600))
	}
	return Propose(dir)
}

func scriptsOf(scripts string) string { return "{\n\"scripts\": {" + scripts + "}\n}\n" }

func TestChecksComeFromManifestsHoweverTheyWereSaved(t *testing.T) {
	const goMod = "module example.com/shop\n\ngo 1.22\n"
	for name, c := range map[string]struct {
		files   files
		want    string
		leftOut string
	}{
		"nothing":     {files{"README.md": "Hello"}, "", ""},
		"go":          {files{"go.mod": goMod}, "test=go test ./...; lint=go vet ./...", ""},
		"make first":  {files{"go.mod": goMod, "Makefile": "test: unit ## Run the tests\nunit:\n\tgo test \\\n\t  -race ./...\n"}, "test=make test; lint=go vet ./...", ""},
		"make check":  {files{"Makefile": ".PHONY: check\nCC := cc\ncheck lint:\n\t@./run-tests\n"}, "test=make check; lint=make lint", ""},
		"make values": {files{"Makefile": "test := yes\nlint ::= no\nall:\n\techo test: done\n"}, "", ""},
		"make watch":  {files{"go.mod": goMod, "Makefile": "test: loop\nloop:\n\t@ls *.go | entr go test\n"}, "test=go test ./...; lint=go vet ./...", "watches"},
		"make docker": {files{"Makefile": "test:\n\t# In a container\n\n\tdocker run \\\n\t-it $(IMAGE) pytest\n"}, "", "terminal"},
		"make long":   {files{"Makefile": "FILES = " + strings.Repeat("a ", 50_000) + "\ntest: # no watch\nifdef CI\n\tpytest\nendif\n"}, "test=make test", ""},
		"make dash":   {files{"Makefile": "test:\n\t@echo testing\n\t-pytest\nlint:\n\t-rm -r cache\n\truff check\n"}, "lint=make lint", "always pass"},
		"js or true":  {files{"package.json": scriptsOf(`"test": "jest", "lint": "eslint . || true"`)}, "test=npm test", "always pass"},
		"taskfile":    {files{"Taskfile.yml": "version: 3\ntasks:\n  test:\n    cmds: [pytest]\n  lint:\n    watch: true\n    cmd: ruff check\n"}, "test=task test", "watches"},
		"npm":         {files{"package.json": scriptsOf(`"test": "jest", "lint": "eslint .", "type-check": "tsc"`)}, "test=npm test; lint=npm run lint; typecheck=npm run type-check", ""},
		"placeholder": {files{"package.json": scriptsOf(`"test": "echo \"Error: no test specified\" && exit 1"`)}, "", "placeholder"},
		"pnpm":        {files{"package.json": scriptsOf(`"test": "vitest"`), "pnpm-lock.yaml": "", "package-lock.json": ""}, "test=CI=true pnpm test", ""},
		"yarn":        {files{"package.json": scriptsOf(`"test": "jest --watchAll=false"`), "yarn.lock": ""}, "test=yarn test", ""},
		"bun":         {files{"package.json": `{"packageManager": "bun@1.1.0", "scripts": {"test": "vitest run"}}`}, "test=bun run test", ""},
		"js watch":    {files{"package.json": scriptsOf(`"test": "npm run dev:test", "dev:test": "npx mocha -w", "test:ci": "mocha"`)}, "test=npm run test:ci", "watches"},
		"js fix":      {files{"package.json": scriptsOf(`"lint": "run-s lint:*", "lint:js": "eslint --fix .", "build": "vite build"`)}, "build=npm run build", "changes files"},
		"js cycle":    {files{"package.json": scriptsOf(`"test": "npm test"`)}, "test=npm test", ""},
		"two":         {files{"go.mod": goMod, "package.json": scriptsOf(`"test": "jest"`)}, "test-go=go test ./...; test-js=npm test; lint=go vet ./...", ""},
		"deno":        {files{"deno.jsonc": "{\n// tasks\n\"tasks\": {\"test\": \"deno test -A\",}}"}, "test=deno task test", ""},
		"cargo":       {files{"Cargo.toml": "[workspace]\nmembers = [\"a\"]\n"}, "test=cargo test --workspace", ""},
		"uv":          {files{"pyproject.toml": "[dependency-groups]\ndev = [\"pytest>=8\"]\n[tool.ruff]\nline-length = 99\n", "uv.lock": ""}, "test=uv run pytest; lint=uv run ruff check .", ""},
		"poetry":      {files{"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = \"^8\"\n", "poetry.lock": ""}, "test=poetry run pytest", ""},
		"no pytest":   {files{"pyproject.toml": "[project]\nname = \"pytest-like\"\n"}, "", ""},
		"setup.cfg":   {files{"setup.cfg": "[tool:pytest]\ntestpaths =\n  tests\n[mypy]\nstrict = true\n"}, "test=python3 -m pytest; typecheck=python3 -m mypy .", ""},
		"pdb":         {files{"pytest.ini": "[pytest]\naddopts = -q --pdb\n"}, "", "terminal"},
		"django":      {files{"manage.py": "", "requirements.txt": "django\n# pytest\n"}, "test=python3 manage.py test --noinput", ""},
		"maven":       {files{"pom.xml": "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<project></project>\n", "mvnw": ""}, "test=sh ./mvnw --batch-mode test", ""},
		"gradle":      {files{"build.gradle.kts": ""}, "test=gradle --no-daemon --console=plain test", ""},
		"composer":    {files{"composer.json": scriptsOf(`"test": ["@unit"], "unit": "phpunit"`)}, "test=composer --no-interaction run-script test", ""},
		"dotnet":      {files{"Shop.sln": ""}, "test=dotnet test", ""},
	} {
		for saved, save := range map[string]func(string) string{
			"plain":   func(s string) string { return s },
			"Windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
			"UTF-16": func(s string) string {
				encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
				return encoded
			},
		} {
			t.Run(name+" "+saved, func(t *testing.T) {
				proposal, err := c.files.propose(t, save)
				require.NoError(t, err)
				var got []string
				for _, k := range proposal.Checks {
					got = append(got, k.Name+"="+k.Command)
				}
				assert.Equal(t, c.want, strings.Join(got, "; "))
				assert.Contains(t, strings.Join(proposal.LeftOut, " "), c.leftOut)
				assert.Equal(t, c.leftOut == "", len(proposal.LeftOut) == 0)
			})
		}
	}
}

func TestAManifestThatCannotBeParsedIsNamed(t *testing.T) {
	for name, content := range map[string]string{
		"package.json": "{", "Cargo.toml": "[package", "pyproject.toml": "a = ", "go.mod": "module (", "pom.xml": "<project>", "Taskfile.yml": "tasks: [",
	} {
		_, err := files{name: content}.propose(t, strings.Clone)
		assert.ErrorContains(t, err, "cannot read "+name)
	}
}
