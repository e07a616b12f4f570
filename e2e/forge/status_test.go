//go:build interop

package forge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/giteatest"
)

func TestTheLatestStatusOfEachNameCounts(t *testing.T) {
	onBothForges(t, func(w *world) {
		commit := w.push("main")
		assert.Empty(w.t, w.failed(commit))
		for name, states := range map[string][]string{
			"fixed": {"failure", "success"}, "rerun": {"failure", "pending"}, "passed": {"success"},
			"broken": {"success", "failure"}, "crashed": {"pending", "error"}, "flaky": {"failure", "success", "failure"},
		} {
			for i, state := range states {
				w.setStatus(commit, name, state, fmt.Sprint("Attempt ", i+1), w.proxy.URL+"/ci/"+name)
			}
		}
		failed := w.failed(commit)
		require.Equal(w.t, []string{"broken", "crashed", "flaky"}, names(failed))
		assert.Equal(w.t, "Attempt 3", failed[2].Description)
		assert.Equal(w.t, w.proxy.URL+"/ci/flaky", failed[2].URL)
		assert.Empty(w.t, w.failed(w.push("main")))
	})
}

func TestStatusesOnEveryPage(t *testing.T) {
	onBothForges(t, func(w *world) {
		commit := w.push("main")
		var want []string
		for i := range 2*pageSize + 1 {
			want = append(want, fmt.Sprintf("test %02d", i))
			w.setStatus(commit, want[i], "failure", "", "")
			assert.Equal(w.t, want, names(w.failed(commit)))
		}
	})
}

// useLogToken connects as the repository's owner on Gitea, which lists its workflow runs for no one else in version 1.25.
func (w *world) useLogToken() {
	if gitea, ok := w.host.(*giteaHost); ok {
		w.token = gitea.NewToken(giteatest.Owner, "write:repository")
		w.forge = w.connect(w.repo, w.token)
	}
}

func TestLogsOfFailedJobs(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.useLogToken()
		var long []string
		for i := range 6000 {
			long = append(long, fmt.Sprintf("line %d %s", i, strings.Repeat("é", 100)))
		}
		failed := w.failed(w.runJobs(
			job{"build", "success", []string{"Built"}},
			job{"deploy", "cancelled", []string{"Stopped"}},
			job{"lint", "failure", []string{"\x1b[31mmain.go:3\x1b[0m: unused", "exit 1"}},
			job{"test", "failure", long},
		))
		require.Len(w.t, failed, 2)
		assert.Contains(w.t, failed[0].Name, "lint")
		assert.Regexp(w.t, "^http://", failed[0].URL)
		assert.Equal(w.t, "main.go:3: unused\nexit 1\n", w.log(failed[0]))

		log := w.log(failed[1])
		assert.LessOrEqual(w.t, len(log), 64<<10)
		assert.Greater(w.t, len(log), 63<<10)
		assert.True(w.t, strings.HasSuffix(strings.Join(long, "\n")+"\n", "\n"+log), "the log is not the last whole lines")

		w.answer(http.StatusBadGateway, "")
		_, err := w.forge.Log(w.t.Context(), failed[0])
		w.expectError(err, true, "try again later")
		w.answer(http.StatusGone, "")
		assert.Empty(w.t, w.log(failed[0]), "an expired log")
	})
}

// anotherHost returns the address of a server that must get no request.
func anotherHost(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %s %s", r.Method, r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestLogNeverRequestsTheURLOfAStatus(t *testing.T) {
	onBothForges(t, func(w *world) {
		commit := w.push("main")
		w.setStatus(commit, "ci", "failure", "", anotherHost(w.t)+"/owner/"+w.repo.Name+"/actions/runs/1/jobs/0")
		failed := w.failed(commit)
		require.Len(w.t, failed, 1)
		assert.Empty(w.t, w.log(failed[0]))
	})
}

func TestLogFollowsARedirectToStorageWithoutTheToken(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.useLogToken()
		failed := w.failed(w.runJobs(job{"test", "failure", []string{"From the forge"}}))
		require.Len(w.t, failed, 1)
		storage := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			assert.NotContains(w.t, fmt.Sprint(r.URL, r.Header), w.token)
			_, _ = out.Write([]byte("From storage"))
		}))
		defer storage.Close()
		redirectLogs := func(host string) {
			w.intercept(func(out http.ResponseWriter, r *http.Request, upstream http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/logs") {
					upstream = http.RedirectHandler(host+"/log?signature="+logSignature, http.StatusFound)
				}
				upstream.ServeHTTP(out, r)
			})
		}
		redirectLogs(storage.URL)
		assert.Equal(w.t, "From storage", w.log(failed[0]))

		redirectLogs(droppingHost(w.t))
		_, err := w.forge.Log(w.t.Context(), failed[0])
		assert.NotContains(w.t, w.expectError(err, true, "check the network").Message, logSignature)
	})
}

// droppingHost returns the address of a server that drops every connection.
func droppingHost(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	return server.URL
}
