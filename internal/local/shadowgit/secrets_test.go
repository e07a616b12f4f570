//go:build unix

package shadowgit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var madeUpKey = "-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat("Ab1", 21) + "\n-----END PRIVATE" + " KEY-----\n"

func TestUntrackedFilesOfSecretsAreInNoPatchAndAreUndone(t *testing.T) {
	t.Parallel()
	start := files{".env.test": "A=1\n", "fixture.pem": madeUpKey}
	p := newProject(t, start)
	commitAll(t, p.dir)
	start["old/.env"], start["was-key"] = "B=1\n", madeUpKey
	p.write(start)

	from, to := p.prompt(files{
		".env": "C=1\n", "deploy": madeUpKey, "was-key": "gone\n", ".env.example": "C=\n", ".env.test": "A=2\n", "fixture.pem": madeUpKey + "\n",
		"old/.env/bin/python": "1",
	}, "old/.env")

	paths, omitted := p.diff(from, to)
	assert.Equal(t, []string{".env.example", ".env.test", "fixture.pem", "old/.env/bin/python"}, paths)
	assert.Equal(t, []Omission{{".env", Secrets}, {"deploy", Secrets}, {"old/.env", Secrets}, {"was-key", Secrets}}, omitted)

	// The last release kept no record of the HEAD.
	require.NoError(t, os.RemoveAll(filepath.Dir(p.headPath(from))))
	oldPaths, oldOmitted := p.reopen().diff(from, to)
	assert.Equal(t, paths, oldPaths)
	assert.Equal(t, omitted, oldOmitted)

	require.NoError(t, p.Revert(t.Context(), from, to))
	assert.Equal(t, start, p.files())
}

func TestAgentCannotTrackAFileOfSecretsIntoItsPatch(t *testing.T) {
	t.Parallel()
	for _, isRepository := range []bool{true, false} {
		p := newProject(t, files{"a": "1"})
		if isRepository {
			commitAll(t, p.dir)
		}
		from, _ := p.prompt(files{".env": "A=1\n"})
		commitAll(t, p.dir)

		paths, omitted := p.diff(from, p.snap())

		assert.Empty(t, paths)
		assert.Equal(t, []Omission{{".env", Secrets}}, omitted)
	}
}

func TestUntrackedFilesOfSecretsAreInNoCommitAndKeepNoWorktree(t *testing.T) {
	t.Parallel()
	projectDir, path, w := newWorktree(t)
	writeFiles(t, w.Dir, files{".env": "A=1\n", "staged/.env": "B=1\n", "deploy": madeUpKey, "b": "1"})
	runGit(t, w.Dir, "add", "staged")

	c, err := Commit(t.Context(), projectDir, path, branch, "Work")

	require.NoError(t, err)
	assert.Equal(t, []string{"app/.env", "app/deploy", "app/staged/.env"}, c.Secrets)
	assert.Equal(t, "a\nb", runGit(t, projectDir, "ls-tree", "-r", "--name-only", branch))
	runGit(t, w.Dir, "add", "staged")
	require.NoError(t, RemoveWorktree(t.Context(), projectDir, path))
	assert.NoDirExists(t, path)
}
