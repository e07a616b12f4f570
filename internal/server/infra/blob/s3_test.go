//go:build interop

package blob

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/testkit/testenv"
)

func mustOpenS3(t *testing.T, rawURL string) *Store {
	t.Helper()
	s, err := newS3(rawURL, time.Minute)
	require.NoError(t, err)
	return s
}

func requireUnreachable(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, &fault.Error{Code: fault.CodeUnavailable, Message: unreachable}, fault.From(err), "%v", err)
}

func TestS3Conforms(t *testing.T) {
	t.Parallel()
	conform(t, func(t *testing.T) subject {
		t.Helper()
		b := testenv.S3(t)
		return subject{mustOpenS3(t, b.URL), b.Contents}
	})
}

func TestWrongSettingsStopAStart(t *testing.T) {
	b := testenv.S3(t)
	secret := os.Getenv("AWS_SECRET_ACCESS_KEY")
	at := func(server *httptest.Server) string {
		t.Cleanup(server.Close)
		return "s3://errand?region=us-east-1&endpoint=" + server.URL
	}
	for _, c := range []struct{ name, url, variable, value, want string }{
		{name: "bucket", url: strings.Replace(b.URL, "errand", "erand", 1), want: "no such bucket; create it"},
		{name: "key", url: b.URL, variable: "AWS_ACCESS_KEY_ID", value: "unknown", want: "check AWS_ACCESS_KEY_ID"},
		{name: "secret", url: b.URL, variable: "AWS_SECRET_ACCESS_KEY", value: secret + "x", want: "SignatureDoesNotMatch"},
		{name: "permission", url: b.URL, variable: "AWS_ACCESS_KEY_ID", value: testenv.ReadOnlyKey, want: "s3:PutObject"},
		{name: "scheme", url: strings.Replace(b.URL, "http:", "https:", 1), want: "does not speak TLS"},
		{name: "certificate", url: at(httptest.NewTLSServer(http.NotFoundHandler())), want: "not trusted"},
		{name: "server", url: at(httptest.NewServer(http.NotFoundHandler())), want: "is an S3 server"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			// This is OpenS3's check, without the time after which it lets a slow store pass.
			err := mustOpenS3(t, c.url).Check(t.Context())
			require.ErrorContains(t, err, c.want)
			require.NotContains(t, err.Error(), secret)
			require.Equal(t, refused, fault.From(err).Message)
		})
	}
	_, err := OpenS3(t.Context(), strings.Replace(b.URL, "errand", "erand", 1), slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "no such bucket")
}

func TestAStoreThatHangsFailsEveryCall(t *testing.T) {
	t.Parallel()
	ended := make(chan struct{})
	defer close(ended)
	s, err := newS3(testenv.S3(t).Through(func(http.ResponseWriter, *http.Request, http.Handler) { <-ended }), 100*time.Millisecond)
	require.NoError(t, err)

	_, err = s.Put(t.Context(), id.New(id.Blob), noise(partSize-1))
	requireUnreachable(t, err)
	_, err = s.Get(t.Context(), id.New(id.Blob))
	requireUnreachable(t, err)
	requireUnreachable(t, s.Delete(t.Context(), id.New(id.Blob)))
}

func TestRepliesThatAreLostLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]func(*http.Request) bool{
		"begin":    func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploads") },
		"part":     func(r *http.Request) bool { return r.URL.Query().Get("partNumber") == "2" },
		"complete": func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") },
	} {
		b := testenv.S3(t)
		s := mustOpenS3(t, b.Through(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if lost(r) {
				store.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			store.ServeHTTP(w, r)
		}))
		_, err := s.Put(t.Context(), id.New(id.Blob), noise(partSize+1))
		requireUnreachable(t, err)
		require.Empty(t, b.Contents(), name)
	}
}

// breaking closes the connection after some bytes of a body.
type breaking struct {
	http.ResponseWriter
	left int
}

func (b *breaking) Write(p []byte) (int, error) {
	n, err := b.ResponseWriter.Write(p[:min(len(p), b.left)])
	if b.left -= n; n < len(p) {
		_ = http.NewResponseController(b.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestTransfersGoOnOverALineThatBreaks(t *testing.T) {
	t.Parallel()
	var puts, carries atomic.Int64
	carries.Store(100 << 10)
	s := mustOpenS3(t, testenv.S3(t).Through(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodPut && puts.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		store.ServeHTTP(&breaking{w, int(carries.Load())}, r)
	}))
	blobID := s.mustPut(t, 1<<20)
	require.Equal(t, digest(t, noise(1<<20)), digest(t, s.mustGet(t, blobID)))

	carries.Store(0)
	_, err := s.Fetch(t.Context(), blobID)
	requireUnreachable(t, err)
}

func TestUploadsUnderWayHoldLittleMemory(t *testing.T) {
	const uploads, size = 32, 2 << 20
	s := mustOpenS3(t, testenv.S3(t).URL)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, measured := heap(), make(chan struct{})
	var waiting, done sync.WaitGroup
	waiting.Add(uploads)
	for range uploads {
		done.Go(func() {
			stall := onRead(func() {
				waiting.Done()
				<-measured
			})
			_, err := s.Put(t.Context(), id.New(id.Blob), io.MultiReader(noise(size), stall, iotest.ErrReader(io.ErrClosedPipe)))
			assert.ErrorIs(t, err, io.ErrClosedPipe)
		})
	}
	waiting.Wait()
	each := (heap() - before) / uploads
	close(measured)
	done.Wait()
	t.Logf("%d KiB for each upload", each>>10)
	require.Less(t, each, int64(128<<10))
}
