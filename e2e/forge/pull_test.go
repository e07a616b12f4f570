//go:build interop

package forge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
)

func TestCreateFindAndEdit(t *testing.T) {
	onBothForges(t, func(w *world) {
		const branch = "errand/café+#1"
		want := proposal(branch)
		want.Head = w.push(branch)
		assert.Nil(w.t, w.find(branch))

		created := w.create(branch)
		assert.Regexp(w.t, `^http://.+/owner/`+w.repo.Name+`/pulls?/1$`, created.URL)
		want.Number, want.State, want.URL = 1, forge.Open, created.URL
		assert.Equal(w.t, &want, created)
		assert.Equal(w.t, &want, w.find(branch))
		assert.Nil(w.t, w.find("errand/café"))

		again, err := w.forge.CreatePullRequest(w.t.Context(), forge.PullRequest{Title: "Another title", Branch: branch, Base: "another"})
		require.NoError(w.t, err)
		assert.Equal(w.t, &want, again)

		for _, want.Body = range []string{"# Résumé\n\n<b>\"100%\"</b> & `more`", ""} {
			require.NoError(w.t, w.forge.SetBody(w.t.Context(), 1, want.Body))
			assert.Equal(w.t, &want, w.get(1))
		}
		want.Head = w.push(branch)
		assert.Equal(w.t, &want, w.get(1))
	})
}

func TestCreateFindsThePullRequestThatWasOpenedJustBefore(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.push("work")
		w.intercept(func(out http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if r.Method == http.MethodPost {
				w.intercept(nil)
				_, err := w.forge.CreatePullRequest(w.t.Context(), forge.PullRequest{Title: "Quicker", Branch: "work", Base: "main"})
				assert.NoError(w.t, err)
			}
			upstream.ServeHTTP(out, r)
		})
		assert.Equal(w.t, "Quicker", w.create("work").Title)
	})
}

func TestCreateCanBeRepeatedAfterALostReply(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.push("work")
		w.intercept(func(out http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if r.Method == http.MethodPost {
				out.WriteHeader(http.StatusGatewayTimeout)
				out = httptest.NewRecorder()
			}
			upstream.ServeHTTP(out, r)
		})
		_, err := w.forge.CreatePullRequest(w.t.Context(), proposal("work"))
		w.expectError(err, true, "try again later")
		assert.Equal(w.t, 1, w.create("work").Number)
	})
}

func TestCreateSaysWhatIsMissing(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.push("work")
		w.copyBranch("main", "same")
		for _, test := range []struct{ title, branch, base, advice string }{
			{" ", "work", "main", "needs a title"},
			{"A", "main", "main", "nothing to merge"},
			{"A", "same", "main", "nothing to merge"},
			{"A", "errand/unpushed", "main", `the branch "errand/unpushed" is not in`},
			{"A", "work", "release/1", `the base branch "release/1" is not in`},
		} {
			_, err := w.forge.CreatePullRequest(w.t.Context(), forge.PullRequest{Title: test.title, Branch: test.branch, Base: test.base})
			w.expectError(err, false, test.advice)
		}
	})
}

func TestMergedPullRequest(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"merge", "squash"} {
		t.Run(style, func(t *testing.T) {
			onBothForges(t, func(w *world) {
				want := w.get(w.open("work"))
				want.State, want.MergeCommit = forge.Merged, w.merge(want.Number, style)
				assert.NotEqual(w.t, want.Head, want.MergeCommit)
				assert.Equal(w.t, want, w.get(want.Number))
				assert.Nil(w.t, w.find("work"))

				w.deleteBranch("work")
				assert.Equal(w.t, want, w.get(want.Number))
			})
		})
	}
}

func TestClosedPullRequestIsNotReused(t *testing.T) {
	onBothForges(t, func(w *world) {
		want := w.get(w.open("work"))
		w.closePull(want.Number)
		want.State = forge.Closed
		assert.Equal(w.t, want, w.get(want.Number))
		assert.Empty(w.t, want.MergeCommit)
		assert.Nil(w.t, w.find("work"))
		assert.Equal(w.t, want.Number+1, w.create("work").Number)
	})
}

func TestFindIgnoresForksAndReadsEveryPage(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.push("work")
		w.openFromFork("work")
		assert.Nil(w.t, w.find("work"))

		number := w.create("work").Number
		for i := range pageSize {
			branch := fmt.Sprint("later", i)
			w.copyBranch("work", branch)
			w.create(branch)
		}
		found := w.find("work")
		require.NotNil(w.t, found)
		assert.Equal(w.t, number, found.Number)
	})
}
