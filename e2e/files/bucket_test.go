//go:build interop

package files

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func in(filesURL string) apptest.Option {
	return func(s *apptest.Server) { s.Config.FilesDir, s.Config.FilesURL = "", filesURL }
}

func requireServed(t *testing.T, s *apptest.Server, path, want string) {
	t.Helper()
	reply := get(s, path, nil)
	require.NoError(t, reply.Err)
	require.True(t, want == reply.Body, "%s gives %d: %.200s", path, reply.Status, reply.Body) //nolint:testifylint // a failure would print megabytes
}

func TestTwoServersShareABucket(t *testing.T) {
	t.Parallel()
	bucket := testenv.S3(t)
	w := newWorld(t, in(bucket.URL))
	other := w.Another()
	report, patch := strings.Repeat("0123456789", 1<<20), adding("a.txt", 10)+adding("b.txt", 9<<20)+adding("c.txt", 10)
	served := map[string]string{
		w.pathOf(w.attach(strings.NewReader("notes")).OK().Get("sendMessage.message.attachments.0.fileUrl").Str): "notes",
		w.patched(patch): patch,
	}
	reportPath := w.delivered("report.txt", report)
	served[reportPath] = report
	require.Len(t, bucket.Contents(), 3)

	for path, content := range served {
		requireServed(t, other, path, content)
	}
	require.Equal(t, "3456", get(other, reportPath, http.Header{"Range": {"bytes=9000003-9000006"}}).Body)
	require.Equal(t, "789", get(other, reportPath, http.Header{"Range": {"bytes=-3"}}).Body)
	require.Equal(t, http.StatusOK, get(other, reportPath, http.Header{"Range": {"bytes=0-0,5-5"}}).Status)

	w.deleteTask()
	w.await(func() bool { return len(bucket.Contents()) == 0 })
	for path := range served {
		require.Equal(t, http.StatusNotFound, get(other, path, nil).Status)
	}
}

func TestAFolderMovesToABucketByAPlainCopy(t *testing.T) {
	t.Parallel()
	bucket, w := testenv.S3(t), newWorld(t)
	patch := adding("a.txt", 1<<20)
	reportPath, patchPath := w.delivered("report.txt", "report"), w.patched(patch)

	w.Stop()
	bucket.CopyFrom(w.Config.FilesDir)
	in(bucket.URL)(w.Server)
	w.Resume()
	requireServed(t, w.Server, reportPath, "report")
	requireServed(t, w.Server, patchPath, patch)
}

func TestAServerStartsAndRecoversWithoutItsBucket(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	bucket := testenv.S3(t)
	w := newWorld(t, in(bucket.Through(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		store.ServeHTTP(w, r)
	})))
	reportPath, patchPath := w.delivered("report.txt", "report"), w.patched(adding("a.txt", 1<<20))

	down.Store(true)
	other := w.Another(apptest.WithoutWorker)
	require.Contains(t, w.deliver("late.txt", strings.NewReader("late")).Refused("UNAVAILABLE", ""), "cannot reach its file store")
	for _, path := range []string{reportPath, patchPath} {
		reply := get(other, path, nil)
		require.Equal(t, http.StatusServiceUnavailable, reply.Status)
		require.Contains(t, reply.Body, "cannot reach its file store")
	}

	down.Store(false)
	requireServed(t, other, reportPath, "report")
	requireServed(t, other, w.delivered("late.txt", "late"), "late")
}

func TestWhatTheBucketWouldNotDeleteIsDeletedLater(t *testing.T) {
	t.Parallel()
	var stubborn atomic.Bool
	bucket := testenv.S3(t)
	w := newWorld(t, in(bucket.Through(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if stubborn.Load() && r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		store.ServeHTTP(w, r)
	})))
	stubborn.Store(true)
	path := w.delivered("report.txt", "report")
	w.delivered("report.txt", "report") // a repeat, whose blob is not needed
	require.Len(t, bucket.Contents(), 2)

	stubborn.Store(false)
	w.Clock.Advance(5 * time.Minute)
	w.await(func() bool { return len(bucket.Contents()) == 1 })
	requireServed(t, w.Server, path, "report")
}
