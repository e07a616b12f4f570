//go:build interop

package forge_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/testkit/giteatest"
)

func onLine(line int, body string) forge.Comment {
	return forge.Comment{Path: changedFile, Line: line, Body: body}
}

func TestReviewsComeOnlyFromPeopleWithWriteAccess(t *testing.T) {
	onBothForges(t, func(w *world) {
		number := w.open("work")
		assert.Empty(w.t, w.reviews(number))
		w.review(giteatest.Outsider, "REQUEST_CHANGES", number, "Use my library", onLine(1, "Here"))
		first := w.review(giteatest.Teammate, "REQUEST_CHANGES", number, "Add a test")
		second := w.review(giteatest.Owner, "COMMENT", number, "And document it")
		assert.Equal(w.t, []forge.Review{
			{ID: first, Author: giteatest.Teammate, Body: "Add a test"},
			{ID: second, Author: giteatest.Owner, Body: "And document it"},
		}, w.reviews(number))
	})
}

func TestLineCommentsComeWithTheirCode(t *testing.T) {
	onBothForges(t, func(w *world) {
		number := w.open("work")
		w.review(giteatest.Teammate, "COMMENT", number, "", onLine(3, "Remove this"), onLine(2, "Rename this"))
		w.review(giteatest.Outsider, "COMMENT", number, "", onLine(2, "Keep it"))
		reviews := w.reviews(number)
		require.Len(w.t, reviews, 1)
		comments := reviews[0].Comments
		require.Len(w.t, comments, 2)
		assert.Regexp(w.t, `\n\+first\n\+second$`, comments[0].Code)
		assert.Regexp(w.t, `\n\+second\n\+third$`, comments[1].Code)
		comments[0].Code, comments[1].Code = "", ""
		assert.Equal(w.t, []forge.Comment{onLine(2, "Rename this"), onLine(3, "Remove this")}, comments)
	})
}

func TestPendingDismissedAndSilentReviewsAreIgnored(t *testing.T) {
	onBothForges(t, func(w *world) {
		number := w.open("work")
		w.dismiss(number, w.review(giteatest.Teammate, "REQUEST_CHANGES", number, "Start again", onLine(1, "Wrong")))
		w.review(giteatest.Owner, "APPROVED", number, "")
		w.review(giteatest.Teammate, "PENDING", number, "A draft", onLine(1, "Not sure yet"))
		assert.Empty(w.t, w.reviews(number))
	})
}

func TestApprovalsWithTextAreReturned(t *testing.T) {
	onBothForges(t, func(w *world) {
		number := w.open("work")
		withBody := w.review(giteatest.Teammate, "APPROVED", number, "Fine, once it has a test")
		withComment := w.review(giteatest.Owner, "APPROVED", number, "", onLine(1, "A typo"))
		reviews := w.reviews(number)
		assert.Equal(w.t, []string{withBody, withComment}, ids(reviews))
		assert.Equal(w.t, []bool{true, true}, each(reviews, func(review forge.Review) bool { return review.IsApproval }))
	})
}

func TestKnownReviewsAreNotRead(t *testing.T) {
	onBothForges(t, func(w *world) {
		number := w.open("work")
		old := w.review(giteatest.Teammate, "COMMENT", number, "Old", onLine(1, "Here"))
		w.review(giteatest.Owner, "APPROVED", number, "")
		recent := w.review(giteatest.Teammate, "COMMENT", number, "New")
		reviews, err := w.forge.Reviews(w.t.Context(), number, func(id string) bool { return id == old })
		require.NoError(w.t, err)
		assert.Equal(w.t, []string{recent}, ids(reviews))

		var otherRequests atomic.Int64
		w.intercept(func(out http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if !strings.HasSuffix(r.URL.Path, "/reviews") {
				otherRequests.Add(1)
			}
			upstream.ServeHTTP(out, r)
		})
		reviews, err = w.forge.Reviews(w.t.Context(), number, func(id string) bool { return id == old || id == recent })
		require.NoError(w.t, err)
		assert.Empty(w.t, reviews)
		assert.Zero(w.t, otherRequests.Load())
	})
}

func TestReviewsAndCommentsOnEveryPage(t *testing.T) {
	onBothForges(t, func(w *world) {
		number := w.open("work")
		// Gitea counts another person's draft, and leaves it out of its page.
		w.review(giteatest.Owner, "PENDING", number, "A draft")
		var want []string
		for i := range 2 * pageSize {
			want = append(want, w.review(giteatest.Teammate, "COMMENT", number, fmt.Sprint("Review ", i)))
		}
		var comments []forge.Comment
		for i := range pageSize + 1 {
			comments = append(comments, onLine(1, fmt.Sprint("Comment ", i)))
		}
		want = append(want, w.review(giteatest.Teammate, "COMMENT", number, "", comments...))
		reviews := w.reviews(number)
		require.Equal(w.t, want, ids(reviews))
		assert.Len(w.t, reviews[len(reviews)-1].Comments, len(comments))
	})
}
