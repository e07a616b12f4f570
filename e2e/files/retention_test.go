package files

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/testkit/apptest"
)

// A stalled request leaves what a crash would: a complete file, a partial one, and nothing that releases them.
func TestAnUploadThatNeverEndsIsDiscardedAndCannotThenBeKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.delivered("kept.txt", "kept")
	kept := w.inFolder()
	w.Admin.Do(`mutation($id: ID!) { pauseTask(id: $id) { task { id } } }`, vars{"id": w.task})

	second, sender := io.Pipe()
	done := make(chan *apptest.Reply, 1)
	go func() { done <- w.attach(strings.NewReader("whole"), second) }()
	_, err := sender.Write(make([]byte, 1<<20))
	require.NoError(t, err)
	w.await(func() bool { return len(w.inFolder()) == 3 })

	w.Clock.Advance(2 * blob.MaxWait)
	w.await(func() bool { return len(w.inFolder()) == 1 })
	require.NoError(t, sender.Close())
	require.Contains(t, (<-done).Refused("UNAVAILABLE", ""), "send it again")
	require.Equal(t, kept, w.inFolder())
	require.Equal(t, 1, w.count("files"))
}

func TestNoRowComesToReferToAFileThatWasDiscarded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Admin.Do(`mutation($id: ID!) { pauseTask(id: $id) { task { id } } }`, vars{"id": w.task})

	// The server has received all of the first file once the second begins, but waits for more data before it stores
	// it.
	second, sender := io.Pipe()
	done := make(chan *apptest.Reply, 1)
	go func() { done <- w.attach(strings.NewReader("whole"), second) }()
	w.await(func() bool { return w.count("jobs WHERE kind = 'discard-blob'") == 2 })

	w.Clock.Advance(2 * blob.MaxWait)
	w.await(func() bool { return len(w.inFolder()) == 0 })
	require.NoError(t, sender.Close())
	require.Contains(t, (<-done).Refused("UNAVAILABLE", ""), "send it again")
	require.Empty(t, w.inFolder())
	require.Zero(t, w.count("files"))
}

func TestAFolderAndABucketTogetherAreRefused(t *testing.T) {
	t.Parallel()
	config := apptest.Start(t, apptest.WithoutWorker).Config
	config.FilesURL = "s3://errand?endpoint=http://127.0.0.1:1"
	_, err := app.Open(t.Context(), config)
	require.ErrorContains(t, err, "only one of --files-dir and --files-url")
}
