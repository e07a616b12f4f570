//go:build interop

package forge_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/testkit/giteatest"
)

func onGitea(t *testing.T) (*world, *giteaHost) {
	t.Helper()
	t.Parallel()
	gitea := newGiteaHost(t)
	return newWorld(t, gitea), gitea
}

func TestGiteaRepositoryThatIsEmpty(t *testing.T) {
	w, _ := onGitea(t)
	w.repo.Name = giteatest.NewRepo(t).Name
	w.forge = w.connect(w.repo, w.token)
	assert.Nil(t, w.find("work"))
	_, err := w.forge.CreatePullRequest(t.Context(), proposal("work"))
	w.expectError(err, false, `the base branch "main" is not in`)
}

func TestGiteaRepositoryWithoutPullRequests(t *testing.T) {
	w, gitea := onGitea(t)
	gitea.Call(giteatest.Owner, http.MethodPatch, gitea.Path(""), object{"has_pull_requests": false}, nil)
	_, err := w.forge.CreatePullRequest(t.Context(), proposal("work"))
	w.expectError(err, false, "turn them on in the repository's settings")
}

func TestGiteaRepositoryThatWasRenamed(t *testing.T) {
	w, gitea := onGitea(t)
	number := w.open("work")
	gitea.Call(giteatest.Owner, http.MethodPatch, gitea.Path(""), object{"name": gitea.Name + "-renamed"}, nil)
	assert.Equal(t, number, w.get(number).Number)
	w.expectError(w.forge.SetBody(t.Context(), number, "New"), false, "update the remote's URL")
}

func TestGiteaTellsAnAdminWhoMayWrite(t *testing.T) {
	w, gitea := onGitea(t)
	number := w.open("work")
	w.review(giteatest.Outsider, "COMMENT", number, "Use my library")
	id := w.review(giteatest.Teammate, "COMMENT", number, "Add a test")
	w.forge = w.connect(w.repo, gitea.NewToken(giteatest.Owner, "write:repository"))
	assert.Equal(t, []string{id}, ids(w.reviews(number)))
}

func TestGiteaThatDoesNotListItsRunsGivesNoLog(t *testing.T) {
	w, _ := onGitea(t)
	failed := w.failed(w.runJobs(job{"test", "failure", []string{"FAIL"}}))
	require.Len(t, failed, 1)
	w.answer(http.StatusForbidden, `{"message": "user should be the owner of the repo"}`)
	assert.Empty(t, w.log(failed[0]))
}

func TestGiteaOrganizationWithATeamThatMayOnlyRead(t *testing.T) {
	w, gitea := onGitea(t)
	number := w.open("work")
	w.review(giteatest.Outsider, "COMMENT", number, "Use my library")
	want := []string{w.review(giteatest.Teammate, "COMMENT", number, "Add a test"), w.review(giteatest.Owner, "COMMENT", number, "Document it")}

	org := "org-of-" + gitea.Name
	gitea.Call(giteatest.Owner, http.MethodPost, "/orgs", object{"username": org}, nil)
	for _, user := range []string{giteatest.Runner, giteatest.Teammate, giteatest.Outsider} {
		gitea.Call(giteatest.Owner, http.MethodDelete, gitea.Path("/collaborators/%s", user), nil, nil)
	}
	gitea.Call(giteatest.Owner, http.MethodPost, gitea.Path("/transfer"), object{"new_owner": org}, nil)
	addTeam := func(access string, users ...string) {
		var team struct{ ID json.Number }
		units := object{"repo.code": access, "repo.pulls": access}
		gitea.Call(giteatest.Owner, http.MethodPost, "/orgs/"+org+"/teams", object{"name": access, "includes_all_repositories": true, "units_map": units}, &team)
		for _, user := range users {
			gitea.Call(giteatest.Owner, http.MethodPut, "/teams/"+team.ID.String()+"/members/"+user, nil, nil)
		}
	}
	repo := forge.Repository{URL: w.repo.URL, Owner: org, Name: gitea.Name}
	w.forge = w.connect(repo, w.token)
	addTeam("write", giteatest.Runner, giteatest.Teammate)
	require.Equal(t, want, ids(w.reviews(number)))

	addTeam("read", giteatest.Outsider)
	_, err := w.forge.Reviews(t.Context(), number, nil)
	w.expectError(err, false, "`read:organization` and `read:user` scopes")
	w.forge = w.connect(repo, gitea.NewToken(giteatest.Runner, "write:repository", "read:organization", "read:user"))
	assert.Equal(t, want, ids(w.reviews(number)))

	gitea.Call(giteatest.Owner, http.MethodPut, "/repos/"+org+"/"+gitea.Name+"/collaborators/"+giteatest.Runner, object{"permission": "admin"}, nil)
	assert.Equal(t, want, ids(w.reviews(number)), "as an admin of the repository")
}
