package outbox

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

func line(body string) Report { return Report{Message: &client.BotMessageInput{Body: body}} }

var completed = Report{Finish: &client.FinishExecutionInput{Outcome: client.OutcomeCompleted}}

func fill(t *testing.T, reports ...Report) *Outbox {
	t.Helper()
	o, err := Open(t.TempDir())
	require.NoError(t, err)
	for _, r := range reports {
		require.NoError(t, o.add(r))
	}
	return o
}

// batches closes an outbox and empties it.
func batches(t *testing.T, o *Outbox) (all [][]Report) {
	t.Helper()
	for o.Close(); ; {
		batch, err := o.Peek(t.Context())
		require.NoError(t, err)
		if len(batch) == 0 {
			return all
		}
		all = append(all, batch)
		o.Drop(len(batch))
	}
}

func TestAReportThatCannotBeReadJustNowStays(t *testing.T) {
	o := fill(t, completed)
	path := o.path(o.entries[0])
	require.NoError(t, os.Rename(path, path+".aside"))
	require.NoError(t, os.Mkdir(path, 0o700))
	_, err := o.Peek(t.Context())
	require.Error(t, err)

	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Rename(path+".aside", path))
	assert.Equal(t, [][]Report{{completed}}, batches(t, o))
}

func TestReopenedOutboxHasUnsentReportsExceptHalfWrittenOnes(t *testing.T) {
	o := fill(t, line("sent"), line("a"), line("b"), line("torn"), line("c"))
	o.Drop(1)
	require.NoError(t, os.Truncate(o.path(o.entries[2]), 9))

	reopened, err := Open(o.dir)
	require.NoError(t, err)
	require.NoError(t, reopened.add(completed))
	assert.Equal(t, [][]Report{{line("a"), line("b")}, {line("c")}, {completed}}, batches(t, reopened))
}

func TestReportThatCannotBeWrittenIsStillSent(t *testing.T) {
	o := fill(t)
	require.NoError(t, os.Remove(o.dir))
	require.Error(t, o.add(completed))
	assert.Equal(t, [][]Report{{completed}}, batches(t, o))
}

func TestFullOutboxHoldsOutputUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := fill(t, line(strings.Repeat("x", maxBacklog)))
		added := make(chan error, 1)
		go func() { added <- o.add(line("more")) }()
		synctest.Wait()
		require.Empty(t, added)

		o.Drop(1)
		require.NoError(t, <-added)
		assert.Equal(t, [][]Report{{line("more")}}, batches(t, o))
	})
}

func TestALargeReportGoesAlone(t *testing.T) {
	large := line(strings.Repeat("x", batchBytes))
	assert.Equal(t, [][]Report{{line("a")}, {large}, {line("b")}}, batches(t, fill(t, line("a"), large, line("b"))))
}

func TestSupersededUsageIsMarkedAndSplitsNoBatch(t *testing.T) {
	usage := func(tokens int64) Report { return Report{Usage: &client.UsageInput{InputTokens: &tokens}} }
	stale := usage(1)
	stale.Superseded = true
	o := fill(t, line("a"), usage(1), line("b"), usage(2), completed)
	assert.Equal(t, [][]Report{{line("a"), stale, line("b")}, {usage(2)}, {completed}}, batches(t, o))
}
