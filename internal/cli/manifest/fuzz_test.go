package manifest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzPropose requires that any manifest gives a proposal or an error.
func FuzzPropose(f *testing.F) {
	names := []string{"Makefile", "Taskfile.yml", "package.json", "deno.json", "composer.json", "pyproject.toml", "setup.cfg", "tox.ini"}
	for i, seed := range []string{
		"test: build\n\tgo test\n", "tasks:\n  test: {cmds: [go test]}\n", `{"scripts": {"test": "jest --watch && npm run lint", "lint": "npm test"}}`,
		`{"tasks": {"test": "deno test"}}`, `{"scripts": {"test": ["phpunit"]}}`, "[tool.ruff]\n[tool.pytest.ini_options]\n", "[mypy]\n", "[tox]\n",
	} {
		f.Add(uint8(i), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, names[int(which)%len(names)]), content, 0o600))
		proposal, err := Propose(dir)
		require.True(t, proposal != nil || err != nil)
	})
}
