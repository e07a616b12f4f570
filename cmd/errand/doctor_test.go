//go:build linux || darwin

package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (u *user) doctor(code int, args ...string) string {
	u.t.Helper()
	p := u.start(append([]string{"doctor"}, args...)...).exits(code)
	assert.Empty(u.t, p.stderr.String())
	return p.stdout.String()
}

func TestDoctorBeforeTheFirstStartMakesNothing(t *testing.T) {
	u := newUser(t)
	assert.Regexp(t, `ok +data folder .* no database yet`, u.doctor(0, "--data-dir", filepath.Join(u.dataDir, "new")))
	assert.Regexp(t, `failure +data folder .*\n +→ set ERRAND_POSTGRES_BIN`, u.with("ERRAND_POSTGRES_BIN="+u.dir).doctor(1))
	entries, err := os.ReadDir(u.dataDir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestDoctorExaminesUpFromItsOwnMachineAndFromARunners(t *testing.T) {
	u := newUser(t)
	up := u.start(append([]string{"up"}, obeyingAgent...)...)
	url := up.await(`(?s)up at (\S+).*Ctrl-C`)
	u.ok("run", "echo hello | errand deliver - --file-name hello.txt")
	botToken := u.ok("bot", "create", "absent")
	u.ok("bot", "create", "called", "--endpoint-url", url, "--endpoint-secret", "the-endpoints-secret")

	var checks []string
	for _, f := range decode[[]map[string]any](u, "doctor") {
		checks = append(checks, fmt.Sprint(f["check"]))
		assert.True(t, f["status"] == "OK" || f["check"] == "disk", "%+v", f)
		assert.Contains(t, f, "mend")
	}
	assert.Equal(t, "data folder, binaries, postgres, durability, connections, clock, migrations, jobs, secret key, files, disk, disk use, server, token, bots, git, sandbox",
		strings.Join(checks, ", "))

	otherKey := strings.Repeat("k", 32)
	report := u.doctor(1, "--secret-key", otherKey, "--files-dir", u.dir)
	assert.Regexp(t, `(?s)failure +secret key .* does not open 1 of 1 .*failure +files .* lacks 1 of the newest 1.*2 failures`, report)
	assert.NotContains(t, report, otherKey)

	u.ok("run", "Wait", "--bot", "absent", "--detach")
	elsewhere := u.with("ERRAND_DATA_DIR="+u.dir, "ERRAND_URL="+url)
	report = elsewhere.doctor(0, "--token", botToken)
	assert.Regexp(t, `acts as the bot "absent"\nwarning +bots +"absent" has 1 task waiting, and no runner online`, report)
	assert.NotContains(t, report, "postgres")
	assert.Regexp(t, `ok +server.*\nfailure +token`, elsewhere.doctor(1, "--token", botToken+"x"))
	assert.Regexp(t, `ok +server.*\nwarning +token`, elsewhere.doctor(0))

	up.interrupt().exits(0)
	assert.Regexp(t, `(?s)has a database of PostgreSQL.*warning +server +"errand up" is not running`, u.doctor(0))
}
