package repos

import (
	"context"
	"net/http"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
	"github.com/errand/errand/internal/testkit/giteatest"
)

// Read returns what the project's folder and the forge hold.
func (p *Project) Read(ctx context.Context) (r history.Repositories, err error) {
	if r.Folder, r.Index, err = p.readFolder(ctx); err != nil {
		return r, err
	}
	unstaged, err := git(ctx, p.Dir, "diff", "--name-only")
	if err != nil {
		return r, err
	}
	r.Unstaged = strings.Fields(unstaged)
	if _, err := git(ctx, p.Dir, "fsck", "--no-dangling"); err != nil {
		r.Damage = err.Error()
	}
	if _, err = git(ctx, p.Dir, "fetch", p.Forge.PushURL, "refs/heads/*:refs/forge/*"); err != nil {
		return r, err
	}
	r.Bases = map[string][]history.Commit{}
	for base, ref := range map[string]string{history.LocalBase: history.LocalBase, history.RemoteBase: "refs/forge/" + history.RemoteBranch} {
		if r.Bases[base], err = p.readBranch(ctx, ref); err != nil {
			return r, err
		}
	}
	leaks, err := git(ctx, p.Dir, "log", "--branches", "--glob=refs/forge", "--format=%H", "-S", history.Private)
	if r.Leaks = strings.Fields(leaks); err != nil {
		return r, err
	}
	r.PullRequests, err = p.readPullRequests(ctx)
	return r, err
}

// readBranch returns a branch's own line of commits, oldest first. A merge has all that it brought.
func (p *Project) readBranch(ctx context.Context, ref string) (commits []history.Commit, err error) {
	log, err := git(ctx, p.Dir, "log", "--reverse", "--first-parent", "--diff-merges=first-parent", "--no-renames", "--patch", "--format=commit %H", ref)
	var path string
	for line := range strings.Lines(log) {
		line = strings.TrimSuffix(line, "\n")
		switch hash, isCommit := strings.CutPrefix(line, "commit "); {
		case isCommit:
			commits = append(commits, history.Commit{Hash: hash, Wrote: map[string]string{}})
		case strings.HasPrefix(line, "diff --git "):
			_, path, _ = strings.Cut(line, " b/")
			commits[len(commits)-1].Wrote[path] = ""
		case strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ "):
			commits[len(commits)-1].Wrote[path] += line[1:] + "\n"
		}
	}
	return commits, err
}

// readPullRequests returns the titles of the pull requests in all states.
func (p *Project) readPullRequests(ctx context.Context) (titles []string, err error) {
	for page := 1; ; page++ {
		var pulls []struct{ Title string }
		err := p.Forge.Try(ctx, giteatest.Owner, http.MethodGet, p.Forge.Path("/pulls?state=all&sort=oldest&page=%d", page), nil, &pulls)
		if err != nil || len(pulls) == 0 {
			return titles, err
		}
		for _, pull := range pulls {
			titles = append(titles, pull.Title)
		}
	}
}
