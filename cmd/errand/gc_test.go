//go:build linux || darwin

package main_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/doctor"
)

var (
	gcPrompts = flag.Int("gc.prompts", 3, "how many prompts the test of errand gc runs")
	gcBytes   = flag.Int("gc.bytes", 2_000_000, "the size of the file that each of them rewrites")
)

func TestGCFreesWhatDeletedTasksAdded(t *testing.T) {
	u := newUser(t)
	// The database is measured separately, because PostgreSQL reuses its files instead of shrinking them.
	u.start(append([]string{"up"}, obeyingAgent...)...).await("Ctrl-C")
	measure := func() (rest, database int64) {
		database = doctor.FolderSize(t.Context(), u.dataDir+"/postgres")
		return doctor.FolderSize(t.Context(), u.dataDir) - database, database
	}
	start, startDatabase := measure()
	var tasks []string
	for range *gcPrompts {
		tasks = append(tasks, decode[struct{ ID string }](u, "run", fmt.Sprintf("head -c %d /dev/urandom >big", *gcBytes)).ID)
	}
	full, fullDatabase := measure()
	require.Greater(t, full-start, int64(2**gcPrompts**gcBytes), "the snapshots and the patches")
	assert.Regexp(t, `disk use .*snapshots \d`, u.doctor(0))

	for _, task := range tasks {
		u.ok("task", "delete", task)
	}
	assert.Regexp(t, `(?s)^Freed .*0 B +snapshots`, u.ok("gc"))

	left, leftDatabase := measure()
	t.Logf("added %d bytes and left %d; the database grew by %d and then by %d", full-start, left-start, fullDatabase-startDatabase, leftDatabase-fullDatabase)
	assert.Less(t, left-start, (full-start)/20)
}
