//go:build linux || darwin

package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/checks"
)

func TestInitWritesWhatItPrintsAndNeverOverwrites(t *testing.T) {
	u := newUser(t)
	assert.Regexp(t, `(?s)found no way to check.*write errand.yaml.*checks:\n`, u.start("init").exits(1).stderr.String())
	u.write("package.json", "{")
	assert.Contains(t, u.fails("init"), "cannot read package.json")
	u.write("package.json", `{"scripts": {"test": "vitest", "lint": "eslint --fix ."}}`)
	u.write("pnpm-lock.yaml", "")
	proposed := u.ok("init", "--dry-run")
	assert.Equal(t, []string{"package.json", "pnpm-lock.yaml"}, entries(t, u.dir))

	written := u.start("init").exits(0)
	assert.Equal(t, proposed+"\n", written.stdout.String())
	assert.Equal(t, proposed+"\n", u.read("errand.yaml"))
	assert.Contains(t, written.stderr.String(), `Left out "pnpm run lint" of package.json, because it changes files`)
	loaded, err := checks.Load(u.dir)
	require.NoError(t, err)
	require.Len(t, loaded, 1)
	assert.Equal(t, "CI=true pnpm test", loaded[0].Command)

	u.write("errand.yaml", "# mine\n")
	assert.Contains(t, u.fails("init"), "exists already")
	assert.Equal(t, "# mine\n", u.read("errand.yaml"))
}
