//go:build interop

package forge_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/testkit/giteatest"
)

const (
	gitHubRepo      = "project"
	gitHubToken     = "token-that-may-write"
	gitHubReadToken = "token-that-may-read"
	logSignature    = "signature-of-the-log"
	repoID          = 1
	actionsApp      = "github-actions"
)

var notAccessible = refusal(http.StatusForbidden, "Resource not accessible by personal access token")

// gitHubMock holds one repository on a GitHub Enterprise Server.
type gitHubMock struct {
	t           *testing.T
	description *description
	// storage is the other host, which keeps the logs.
	api, storage *httptest.Server

	mu       sync.Mutex
	lastID   int
	branches map[string]string
	commits  map[string]*gitHubCommit
	pulls    []*gitHubPull
	// jobs and logs go by the job's id.
	jobs map[string]object
	logs map[string]string
	// refusals holds the replies for paths that end in its keys.
	refusals map[string]reply
}

type gitHubCommit struct{ statuses, checkRuns []object }

type gitHubPull struct {
	fields, head, base object
	reviews, comments  []object
	isFromFork         bool
}

func newGitHubMock(t *testing.T) *gitHubMock {
	t.Helper()
	d, err := loadDescription()
	require.NoError(t, err)
	g := &gitHubMock{
		t: t, description: d, branches: map[string]string{}, commits: map[string]*gitHubCommit{},
		jobs: map[string]object{}, logs: map[string]string{}, refusals: map[string]reply{},
	}
	g.api, g.storage = httptest.NewServer(g), httptest.NewServer(http.HandlerFunc(g.serveLog))
	t.Cleanup(g.api.Close)
	t.Cleanup(g.storage.Close)
	return g
}

func (g *gitHubMock) serveLog(w http.ResponseWriter, r *http.Request) {
	defer g.lock()()
	assert.NotContains(g.t, fmt.Sprint(r.URL, r.Header), gitHubToken, "the token went to another host")
	_, _ = io.WriteString(w, g.logs[strings.TrimPrefix(r.URL.Path, "/")])
}

func (g *gitHubMock) lock() (unlock func()) {
	g.mu.Lock()
	return g.mu.Unlock
}

func (g *gitHubMock) newID() int {
	g.lastID++
	return g.lastID
}

func (g *gitHubMock) newCommit() string {
	commit := fmt.Sprintf("%040x", g.newID())
	g.commits[commit] = &gitHubCommit{}
	return commit
}

func (g *gitHubMock) addPull(branch, base string, isFromFork bool) *gitHubPull {
	pull := &gitHubPull{
		head:       object{"ref": branch, "label": giteatest.Owner + ":" + branch, "sha": g.branches[branch], "repo": object{"id": repoID}},
		base:       object{"ref": base, "sha": g.branches[base], "repo": object{"id": repoID}},
		isFromFork: isFromFork,
	}
	if isFromFork {
		pull.head["repo"] = object{"id": repoID + 1}
	}
	g.pulls = append(g.pulls, pull)
	pull.fields = object{
		"number": len(g.pulls), "state": "open", "merged": false, "head": pull.head, "base": pull.base,
		"html_url":         fmt.Sprintf("%s/%s/%s/pull/%d", g.api.URL, giteatest.Owner, gitHubRepo, len(g.pulls)),
		"merge_commit_sha": g.newCommit(), // The trial merge.
	}
	return pull
}

func (g *gitHubMock) refuse(pathSuffix string, result reply) {
	defer g.lock()()
	g.refusals[pathSuffix] = result
}

// addCheckRun adds one that is still running if conclusion is empty.
func (g *gitHubMock) addCheckRun(commit, app, name, conclusion string, output object) (id string) {
	defer g.lock()()
	number := g.newID()
	id = strconv.Itoa(number)
	run := func() object {
		if conclusion == "" {
			return object{"id": number, "name": name, "status": "in_progress", "conclusion": nil}
		}
		return object{"id": number, "name": name, "status": "completed", "conclusion": conclusion, "html_url": g.api.URL + "/runs/" + id}
	}
	if app == actionsApp {
		g.jobs[id] = run()
	}
	check := run()
	check["app"], check["output"] = object{"slug": app}, output
	g.commits[commit].checkRuns = slices.Insert(g.commits[commit].checkRuns, 0, check)
	return id
}

func (g *gitHubMock) address() (url, name, token string) { return g.api.URL, gitHubRepo, gitHubToken }

func (*gitHubMock) readOnlyToken() string { return gitHubReadToken }

func (g *gitHubMock) push(branch string) string {
	defer g.lock()()
	g.branches[branch] = g.newCommit()
	for _, pull := range g.pulls {
		if pull.head["ref"] == branch && pull.fields["state"] == "open" {
			pull.head["sha"] = g.branches[branch]
		}
	}
	return g.branches[branch]
}

func (g *gitHubMock) copyBranch(from, to string) {
	defer g.lock()()
	g.branches[to] = g.branches[from]
}

func (g *gitHubMock) deleteBranch(branch string) {
	defer g.lock()()
	delete(g.branches, branch)
}

func (g *gitHubMock) openFromFork(branch string) {
	defer g.lock()()
	g.addPull(branch, "main", true)
}

func (g *gitHubMock) merge(number int, _ string) string {
	g.closePull(number)
	commit := g.push("main")
	defer g.lock()()
	g.pulls[number-1].fields["merged"], g.pulls[number-1].fields["merge_commit_sha"] = true, commit
	return commit
}

func (g *gitHubMock) closePull(number int) {
	defer g.lock()()
	g.pulls[number-1].fields["state"] = "closed"
}

func (g *gitHubMock) setStatus(commit, name, state, description, url string) {
	defer g.lock()()
	found := g.commits[commit]
	found.statuses = slices.DeleteFunc(found.statuses, func(status object) bool { return status["context"] == name })
	found.statuses = append(found.statuses, object{"id": g.newID(), "context": name, "state": state, "description": description, "target_url": url})
}

func (g *gitHubMock) runJobs(jobs ...job) string {
	commit := g.push("main")
	for _, job := range jobs {
		id := g.addCheckRun(commit, actionsApp, job.name, job.result, object{})
		var log strings.Builder
		log.WriteString("\uFEFF")
		for _, line := range job.log {
			log.WriteString("2026-01-01T00:00:00.1234567Z " + line + "\r\n")
		}
		unlock := g.lock()
		g.logs[id] = log.String()
		unlock()
	}
	return commit
}

func (g *gitHubMock) review(user, state string, number int, body string, comments ...forge.Comment) string {
	defer g.lock()()
	id, pull := g.newID(), g.pulls[number-1]
	states := map[string]string{"COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "APPROVED": "APPROVED", "PENDING": "PENDING"}
	review := object{"id": id, "user": object{"login": user}, "state": states[state], "body": body}
	if state != "PENDING" {
		review["submitted_at"] = time.Now().UTC().Format(time.RFC3339)
	}
	pull.reviews = append(pull.reviews, review)
	for _, comment := range comments {
		fields := object{"id": g.newID(), "pull_request_review_id": id, "user": object{"login": user}, "path": comment.Path, "body": comment.Body, "subject_type": "file", "line": 1}
		if comment.Line > 0 {
			fields["subject_type"], fields["line"], fields["original_line"] = "line", comment.Line, comment.Line
			fields["diff_hunk"] = fmt.Sprintf("@@ -0,0 +1,%d @@\n+%s", len(fileLines), strings.Join(fileLines[:comment.Line], "\n+"))
		}
		pull.comments = append(pull.comments, fields)
	}
	return strconv.Itoa(id)
}

func (g *gitHubMock) dismiss(number int, reviewID string) {
	defer g.lock()()
	for _, review := range g.pulls[number-1].reviews {
		if fmt.Sprint(review["id"]) == reviewID {
			review["state"] = "DISMISSED"
		}
	}
}
