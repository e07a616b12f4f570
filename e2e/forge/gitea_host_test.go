//go:build interop

package forge_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/testkit/giteatest"
)

// giteaHost is a repository on the real Gitea.
type giteaHost struct {
	*giteatest.Repo
	t *testing.T
	// pushes counts the commits made to each branch.
	pushes map[string]int
}

func newGiteaHost(t *testing.T) *giteaHost {
	t.Helper()
	return &giteaHost{Repo: giteatest.NewRepo(t), t: t, pushes: map[string]int{}}
}

func (g *giteaHost) address() (url, name, token string) { return g.ForgeURL, g.Name, g.Token }

func (g *giteaHost) readOnlyToken() string { return g.NewToken(giteatest.Runner, "read:repository") }

func (g *giteaHost) push(branch string) string {
	path := fmt.Sprintf("%s-%d.txt", branch, g.pushes[branch])
	if branch != "main" && g.pushes[branch] == 0 {
		path = changedFile
	}
	return g.addFile(branch, path, strings.Join(fileLines, "\n")+"\n")
}

func (g *giteaHost) addFile(branch, path, content string) string {
	change := object{"branch": branch, "content": []byte(content)}
	if branch != "main" && g.pushes[branch] == 0 {
		change["branch"], change["new_branch"] = "main", branch
	}
	g.pushes[branch]++
	var result struct{ Commit struct{ SHA string } }
	g.Call(giteatest.Teammate, http.MethodPost, g.Path("/contents/%s", strings.ReplaceAll(path, "#", "")), change, &result)
	return result.Commit.SHA
}

func (g *giteaHost) copyBranch(from, to string) {
	g.Call(giteatest.Teammate, http.MethodPost, g.Path("/branches"), object{"old_ref_name": from, "new_branch_name": to}, nil)
}

func (g *giteaHost) deleteBranch(branch string) {
	g.Call(giteatest.Teammate, http.MethodDelete, g.Path("/branches/%s", branch), nil, nil)
}

func (g *giteaHost) openFromFork(branch string) {
	g.Call(giteatest.Outsider, http.MethodPost, g.Path("/forks"), object{}, nil)
	g.Call(giteatest.Outsider, http.MethodPost, g.Path("/pulls"), object{"title": "From a fork", "head": giteatest.Outsider + ":" + branch, "base": "main"}, nil)
}

func (g *giteaHost) merge(number int, style string) string {
	g.Merge(number, style)
	var commits []struct{ SHA string }
	g.Call(giteatest.Teammate, http.MethodGet, g.Path("/commits?sha=main&limit=1"), nil, &commits)
	return commits[0].SHA
}

func (g *giteaHost) closePull(number int) { g.Close(number) }

func (g *giteaHost) setStatus(commit, name, state, description, url string) {
	status := object{"context": name, "state": state, "description": description, "target_url": url}
	g.Call(giteatest.Teammate, http.MethodPost, g.Path("/statuses/%s", commit), status, nil)
}

func (g *giteaHost) review(user, state string, number int, body string, comments ...forge.Comment) string {
	return strconv.FormatInt(g.ReviewAs(user, state, number, body, comments...), 10)
}

func (g *giteaHost) dismiss(number int, reviewID string) {
	g.Call(giteatest.Owner, http.MethodPost, g.Path("/pulls/%d/reviews/%s/dismissals", number, reviewID), object{"message": "Outdated"}, nil)
}

// runJobs pushes a workflow, and reports its jobs' results as an Actions runner does.
func (g *giteaHost) runJobs(jobs ...job) string {
	var registration struct{ Token string }
	g.Call(giteatest.Owner, http.MethodPost, g.Path("/actions/runners/registration-token"), nil, &registration)
	runner := g.callActions(gjson.Result{}, "Register", object{"name": g.Name, "token": registration.Token, "labels": []string{"test"}}).Get("runner")

	workflow, byName := "on: push\njobs:\n", map[string]job{}
	for _, job := range jobs {
		workflow += fmt.Sprintf("  %s: {runs-on: test, steps: [{run: make}]}\n", job.name)
		byName[job.name] = job
	}
	commit := g.addFile("main", ".gitea/workflows/ci.yaml", workflow)
	for range jobs {
		task := g.callActions(runner, "FetchTask", object{}).Get("task")
		require.True(g.t, task.Exists(), "Gitea has no job to run")
		id, job, now := task.Get("id").String(), byName[task.Get("context.job").String()], time.Now().UTC()
		var rows []object
		for _, line := range job.log {
			rows = append(rows, object{"time": now, "content": line})
		}
		g.callActions(runner, "UpdateLog", object{"taskId": id, "rows": rows, "noMore": true})
		g.callActions(runner, "UpdateTask", object{"state": object{"id": id, "result": "RESULT_" + strings.ToUpper(job.result), "stoppedAt": now}})
	}
	return commit
}

func (g *giteaHost) callActions(runner gjson.Result, method string, body object) gjson.Result {
	data, err := json.Marshal(body)
	require.NoError(g.t, err)
	request, err := http.NewRequestWithContext(g.t.Context(), http.MethodPost, g.ForgeURL+"/api/actions/runner.v1.RunnerService/"+method, bytes.NewReader(data))
	require.NoError(g.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Runner-Uuid", runner.Get("uuid").String())
	request.Header.Set("X-Runner-Token", runner.Get("token").String())
	response, err := http.DefaultClient.Do(request)
	require.NoError(g.t, err)
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	require.NoError(g.t, err)
	require.Equal(g.t, http.StatusOK, response.StatusCode, "%s: %s", method, data)
	return gjson.ParseBytes(data)
}
