//go:build interop

package forge_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/testkit/giteatest"
)

// gitHubHandlers has the operations that the mock serves, named as in the description.
var gitHubHandlers = map[string]func(*gitHubMock, call) reply{
	"GET " + repoPath:                                          func(*gitHubMock, call) reply { return ok(object{"id": repoID}) },
	"GET " + repoPath + "/git/ref/{ref}":                       (*gitHubMock).getRef,
	"GET " + repoPath + "/pulls":                               (*gitHubMock).listPulls,
	"POST " + repoPath + "/pulls":                              (*gitHubMock).createPull,
	"GET " + repoPath + "/pulls/{pull_number}":                 func(_ *gitHubMock, c call) reply { return ok(c.pull.fields) },
	"PATCH " + repoPath + "/pulls/{pull_number}":               (*gitHubMock).editPull,
	"GET " + repoPath + "/pulls/{pull_number}/reviews":         func(_ *gitHubMock, c call) reply { return ok(c.page(c.pull.reviews)) },
	"GET " + repoPath + "/pulls/{pull_number}/comments":        func(_ *gitHubMock, c call) reply { return ok(c.page(c.pull.comments)) },
	"GET " + repoPath + "/collaborators/{username}/permission": (*gitHubMock).getPermission,
	"GET " + repoPath + "/commits/{ref}/status":                (*gitHubMock).getCombinedStatus,
	"GET " + repoPath + "/commits/{ref}/check-runs":            (*gitHubMock).listCheckRuns,
	"GET " + repoPath + "/actions/runs":                        (*gitHubMock).listWorkflowRuns,
	"GET " + repoPath + "/actions/runs/{run_id}/jobs":          (*gitHubMock).listJobs,
	"GET " + repoPath + "/actions/jobs/{job_id}/logs":          (*gitHubMock).getLog,
}

// call is a valid request.
type call struct {
	*http.Request
	params map[string]string
	// pull is the pull request that the path names, if any.
	pull        *gitHubPull
	replyHeader http.Header
}

type reply struct {
	status int
	body   any
	header map[string]string
}

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func refusal(status int, message string) reply {
	return reply{status: status, body: object{"message": message}}
}

func invalid(detail object) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{"message": "Validation Failed", "errors": []object{detail}}}
}

var notFound = refusal(http.StatusNotFound, "Not Found")

func (g *gitHubMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/api/v1/version" { // The client asks whether this is a Gitea.
		http.NotFound(w, r)
		return
	}
	request, err := g.description.checkRequest(r)
	if !assert.NoError(g.t, err, "the request %s %s", r.Method, r.URL) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	result := g.handle(r.Method+" "+request.Route.Path, call{Request: r, params: request.PathParams, replyHeader: w.Header()})
	for name, value := range result.header {
		w.Header().Set(name, value)
	}
	var body []byte
	if result.body != nil {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		body, err = json.Marshal(withRequired(g.description.replySchema(request.Route, result.status), result.body))
		assert.NoError(g.t, err)
	}
	assert.NoError(g.t, g.description.checkReply(request, result.status, w.Header(), body), "the reply to %s %s", r.Method, r.URL)
	w.WriteHeader(result.status)
	_, _ = w.Write(body)
}

func (g *gitHubMock) handle(operation string, c call) reply {
	token := strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")
	if token != gitHubToken && token != gitHubReadToken {
		return refusal(http.StatusUnauthorized, "Bad credentials")
	}
	for suffix, result := range g.refusals {
		if strings.HasSuffix(c.URL.Path, suffix) {
			return result
		}
	}
	if c.params["owner"] != giteatest.Owner || c.params["repo"] != gitHubRepo {
		return notFound
	}
	if token == gitHubReadToken && c.Method != http.MethodGet {
		return notAccessible
	}
	if number, err := strconv.Atoi(c.params["pull_number"]); err == nil {
		if number < 1 || number > len(g.pulls) {
			return notFound
		}
		c.pull = g.pulls[number-1]
	}
	return gitHubHandlers[operation](g, c)
}

// page returns the requested part of a list, and links to the next.
func (c call) page(items []object) []object {
	query := c.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	if number*pageSize < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		c.replyHeader.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return items[min((number-1)*pageSize, len(items)):min(number*pageSize, len(items))]
}

func (g *gitHubMock) getRef(c call) reply {
	if commit := g.branches[strings.TrimPrefix(c.params["ref"], "heads/")]; commit != "" {
		return ok(object{"ref": "refs/" + c.params["ref"], "object": object{"type": "commit", "sha": commit}})
	}
	return notFound
}

func (g *gitHubMock) listPulls(c call) reply {
	var found []object
	for _, pull := range slices.Backward(g.pulls) {
		if query := c.URL.Query(); pull.fields["state"] == query.Get("state") && pull.head["label"] == query.Get("head") {
			simple := maps.Clone(pull.fields)
			delete(simple, "merged")
			found = append(found, simple)
		}
	}
	return ok(c.page(found))
}

func (g *gitHubMock) createPull(c call) reply {
	var wanted struct{ Title, Body, Head, Base string }
	assert.NoError(g.t, json.NewDecoder(c.Body).Decode(&wanted))
	isOpen := func(pull *gitHubPull) bool {
		return pull.fields["state"] == "open" && pull.head["ref"] == wanted.Head && pull.base["ref"] == wanted.Base && !pull.isFromFork
	}
	switch {
	case g.branches[wanted.Base] == "":
		return invalid(object{"resource": "PullRequest", "field": "base", "code": "invalid"})
	case g.branches[wanted.Head] == "":
		return invalid(object{"resource": "PullRequest", "field": "head", "code": "invalid"})
	case g.branches[wanted.Head] == g.branches[wanted.Base]:
		return invalid(object{"code": "custom", "message": "No commits between " + wanted.Base + " and " + wanted.Head})
	case slices.ContainsFunc(g.pulls, isOpen):
		return invalid(object{"code": "custom", "message": "A pull request already exists for owner:" + wanted.Head + "."})
	}
	pull := g.addPull(wanted.Head, wanted.Base, false)
	pull.fields["title"], pull.fields["body"] = wanted.Title, wanted.Body
	return reply{status: http.StatusCreated, body: pull.fields}
}

func (g *gitHubMock) editPull(c call) reply {
	assert.NoError(g.t, json.NewDecoder(c.Body).Decode(&c.pull.fields))
	return ok(c.pull.fields)
}

func (*gitHubMock) getPermission(c call) reply {
	permission := map[string]string{giteatest.Owner: "admin", giteatest.Teammate: "write", giteatest.Outsider: "read"}[c.params["username"]]
	if permission == "" {
		return notFound
	}
	return ok(object{"permission": permission, "role_name": permission})
}

func (g *gitHubMock) getCombinedStatus(c call) reply {
	commit := g.commits[c.params["ref"]]
	if commit == nil {
		return notFound
	}
	return ok(object{"total_count": len(commit.statuses), "statuses": c.page(commit.statuses)})
}

func (g *gitHubMock) listCheckRuns(c call) reply {
	runs := g.commits[c.params["ref"]].checkRuns
	return ok(object{"total_count": len(runs), "check_runs": c.page(runs)})
}

// listWorkflowRuns gives each job a run of its own, which has the job's id.
func (g *gitHubMock) listWorkflowRuns(c call) reply {
	var runs []object
	for _, run := range g.commits[c.URL.Query().Get("head_sha")].checkRuns {
		if g.jobs[fmt.Sprint(run["id"])] != nil {
			runs = append(runs, object{"id": run["id"], "status": run["status"], "conclusion": run["conclusion"]})
		}
	}
	return ok(object{"total_count": len(runs), "workflow_runs": c.page(runs)})
}

func (g *gitHubMock) listJobs(c call) reply {
	return ok(object{"total_count": 1, "jobs": c.page([]object{g.jobs[c.params["run_id"]]})})
}

func (g *gitHubMock) getLog(c call) reply {
	if g.jobs[c.params["job_id"]] == nil {
		return notFound
	}
	return reply{status: http.StatusFound, header: map[string]string{"Location": g.storage.URL + "/" + c.params["job_id"] + "?signature=" + logSignature}}
}
