package forge

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"code.gitea.io/sdk/gitea"
)

// accessChecker asks for a user's permission, which Gitea tells only to the repository's admins, and which leaves out
// what a team may do with the code alone.
//
// Unless that shows write access, it uses the list of possible assignees. That holds the users with write access,
// and in an organization also the members of teams that may only read. If the repository has such a team, an assignee
// must also be seen to own the organization or to be in a team that may write.
func (g *giteaAPI) accessChecker(ctx context.Context) func(string) (bool, error) {
	sdk := g.sdk(ctx)
	readAssignees := sync.OnceValues(func() ([]*gitea.User, error) {
		users, _, err := sdk.GetAssignees(g.repo.Owner, g.repo.Name)
		return users, err
	})
	readTeams := sync.OnceValues(func() (teams []giteaTeam, err error) {
		if _, err = g.getJSON(ctx, "teams", &teams); hasStatus(err, http.StatusMethodNotAllowed) {
			return nil, nil // A user owns the repository.
		}
		return teams, err
	})
	return func(login string) (bool, error) {
		result, _, err := sdk.CollaboratorPermission(g.repo.Owner, g.repo.Name, login)
		if err != nil && !hasStatus(err, http.StatusForbidden) {
			return false, err
		}
		if result != nil && allowsWriting(result.Permission) {
			return true, nil
		}
		assignees, err := readAssignees()
		if err != nil || !slices.ContainsFunc(assignees, func(user *gitea.User) bool { return user != nil && user.UserName == login }) {
			return false, err
		}
		teams, err := readTeams()
		if err != nil {
			return false, err
		}
		if !slices.ContainsFunc(teams, giteaTeam.isReadOnly) {
			return true, nil
		}
		return g.isInWritingTeam(sdk, teams, login)
	}
}

// isInWritingTeam needs the `read:organization` and `read:user` scopes, and sees only the owners and the teams that the token's account is in.
func (g *giteaAPI) isInWritingTeam(sdk *gitea.Client, teams []giteaTeam, login string) (bool, error) {
	for _, team := range teams {
		if team.isReadOnly() {
			continue
		}
		if _, _, err := sdk.GetTeamMember(team.ID, login); !isUnavailable(err) {
			return err == nil, err
		}
	}
	permissions, _, err := sdk.GetOrgPermissions(g.repo.Owner, login)
	if hasStatus(err, http.StatusForbidden) {
		return false, errorf("cannot tell which reviewers may write to %s, because a team may only read it; "+
			"give the token the `read:organization` and `read:user` scopes", g.repo)
	}
	return err == nil && permissions.IsOwner, err
}

// giteaTeam is a team that has some access to the repository.
type giteaTeam struct {
	ID         int64                       `json:"id"`
	Permission gitea.AccessMode            `json:"permission"`
	Units      map[string]gitea.AccessMode `json:"units_map"`
}

func (t giteaTeam) isReadOnly() bool {
	return t.Permission != gitea.AccessModeOwner && t.Permission != gitea.AccessModeAdmin && !allowsWriting(t.Units["repo.code"])
}

func allowsWriting(mode gitea.AccessMode) bool {
	return mode == gitea.AccessModeWrite || mode == gitea.AccessModeAdmin || mode == gitea.AccessModeOwner
}
