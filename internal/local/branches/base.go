// Package branches merges, moves and pushes the branches of a person's repository. It never touches their index or their
// uncommitted work, and never forces a branch. A name reaches git only as part of a full ref, so it cannot pass for an option.
package branches

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/gitref"
	"github.com/errand/errand/internal/local/shadowgit"
)

const (
	localPrefix = "refs/heads/"
	// Remotes' branches are fetched here. Moving the person's remote-tracking refs would defeat their own --force-with-lease.
	fetchedPrefix = "refs/errand/remotes/"
)

// Repo is a person's repository.
type Repo struct {
	git   shadowgit.UserGit
	dir   string
	login Login
}

// Open returns the repository that contains a folder. It runs no git.
func Open(dir string, login Login) Repo {
	return Repo{git: shadowgit.NewUserGit(dir), dir: dir, login: login}
}

// Branch is a local branch, or one on a remote.
type Branch struct {
	// Remote is empty for a local branch.
	Remote string `json:"remote,omitempty"`
	Name   string `json:"name"`
}

// String returns the name that a person would type.
func (b Branch) String() string { return strings.TrimPrefix(b.Remote+"/"+b.Name, "/") }

// Ref returns the ref that has the branch's commit, which for a remote's branch is as of the last Fetch.
func (b Branch) Ref() string {
	if b.Remote == "" {
		return localPrefix + b.Name
	}
	return fetchedPrefix + b.String()
}

// Find returns the local branch with a name, or else the remote's branch. Whether a remote has its branch shows in Fetch.
func (r Repo) Find(ctx context.Context, name string) (Branch, error) {
	if !gitref.IsBranchName(name) {
		return Branch{}, fmt.Errorf("%q is not a valid name for a branch", name)
	}
	if tip, err := r.Tip(ctx, Branch{Name: name}); err != nil || tip != "" {
		return Branch{Name: name}, err
	}
	remotes, err := r.remotes(ctx)
	if err != nil {
		return Branch{}, err
	}
	for _, remote := range slices.Backward(remotes) { // Of two that match, the longer name is the later.
		if branch, ok := strings.CutPrefix(name, remote+"/"); ok {
			return Branch{Remote: remote, Name: branch}, nil
		}
	}
	if len(remotes) > 0 {
		return Branch{}, fmt.Errorf("%s has no branch %q; for a remote's, write it as %s/%s", r.dir, name, defaultRemote(remotes), name)
	}
	return Branch{}, fmt.Errorf("%s has no branch %q", r.dir, name)
}

// Tip returns a branch's commit, or "" if there is no such branch.
func (r Repo) Tip(ctx context.Context, b Branch) (string, error) { return r.git.CommitOf(ctx, b.Ref()) }

// Contains reports whether a commit has another in its history, or is that one.
func (r Repo) Contains(ctx context.Context, commit, ancestor string) bool {
	return r.git.IsAncestor(ctx, ancestor, commit)
}

// Upstream returns the remote's branch that a local one tracks, or else the one of the same name on the default remote.
func (r Repo) Upstream(ctx context.Context, b Branch) (Branch, error) {
	if b.Remote != "" {
		return b, nil
	}
	remotes, err := r.remotes(ctx)
	if err != nil {
		return b, err
	}
	if len(remotes) == 0 {
		return b, fmt.Errorf("%s has no remote; add one with git remote add origin URL", r.dir)
	}
	remote, _ := r.git.Text(ctx, "config", "--get", "branch."+b.Name+".remote")
	tracked, _ := r.git.Text(ctx, "config", "--get", "branch."+b.Name+".merge")
	if name := strings.TrimPrefix(tracked, localPrefix); slices.Contains(remotes, remote) && gitref.IsBranchName(name) {
		return Branch{Remote: remote, Name: name}, nil
	}
	if len(remotes) > 1 && !slices.Contains(remotes, "origin") {
		return b, fmt.Errorf("%s tracks none of the remotes %s; give the base as REMOTE/%[1]s", b.Name, strings.Join(remotes, ", "))
	}
	return Branch{Remote: defaultRemote(remotes), Name: b.Name}, nil
}

// remotes returns their names in order, without any that git could take for an option.
func (r Repo) remotes(ctx context.Context) ([]string, error) {
	out, err := r.git.Text(ctx, "remote")
	return slices.DeleteFunc(strings.Fields(out), func(name string) bool { return !gitref.IsBranchName(name) }), err
}

func defaultRemote(remotes []string) string { return remotes[max(0, slices.Index(remotes, "origin"))] }

// Identity returns text that is the same for one branch from every folder and worktree of its repository.
func (r Repo) Identity(ctx context.Context, b Branch) (string, error) {
	shared, err := r.git.SharedDir(ctx)
	return shared + " " + b.Ref(), err
}

// AllTips returns the commit of each local and each fetched branch, by its Ref.
func (r Repo) AllTips(ctx context.Context) (map[string]string, error) {
	out, err := r.git.Text(ctx, "for-each-ref", "--format=%(refname) %(objectname)", localPrefix, fetchedPrefix)
	tips := map[string]string{}
	for pair := range slices.Chunk(strings.Fields(out), 2) {
		tips[pair[0]] = pair[len(pair)-1]
	}
	return tips, err
}

// IsOnRemote reports whether a remote is known to have a commit, from the person's fetches or from Errand's.
func (r Repo) IsOnRemote(ctx context.Context, remote, commit string) (bool, error) {
	missing, err := r.git.Text(ctx, "rev-list", "--max-count=1", commit, "--not", "--remotes="+remote, "--glob="+fetchedPrefix+remote, "--")
	return missing == "", err
}
