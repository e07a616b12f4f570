package cline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/gitread"
)

// candidates are the shadow repositories that may have a task's checkpoints, the likeliest first.
func (t *task) candidates(cwd string) (repos []string) {
	// On Windows the id comes from a path with backslashes, which the model is shown with slashes.
	for _, repo := range []string{
		t.ownRepo(), t.store.repo(workspaceID(cwd)), t.store.repo(workspaceID(strings.ReplaceAll(cwd, "/", `\`))),
	} {
		if isDir(repo) && !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
	}
	return repos
}

// findShadow returns the repository with the task's checkpoints, or "", and the commits that o's checkpoint refs name
// in it. If o has no checkpoint refs, it derives them from the times of the task's commits.
func (t *task) findShadow(ctx context.Context, o *outline) (string, snapshots, error) {
	var failure error
	likely := t.candidates(o.cwd)
	for n, repo := range slices.Concat(likely, t.store.shared) {
		if n >= len(likely) && (slices.Contains(likely, repo) || followsAnother(repo, o.cwd)) {
			continue
		}
		commits, err := t.search(ctx, repo, o)
		if len(commits) > 0 {
			return repo, commits, nil
		}
		if !errors.Is(err, gitread.ErrNoRepository) {
			failure = cmp.Or(failure, err)
		}
	}
	return "", nil, failure
}

// followsAnother reports whether a repository is known to belong to another project, which spares asking git.
func followsAnother(repo, cwd string) bool {
	worktree := worktreeOf(repo)
	return cwd != "" && worktree != "" && !strings.EqualFold(history.ProjectName(worktree), history.ProjectName(cwd))
}

func (t *task) search(ctx context.Context, repo string, o *outline) (snapshots, error) {
	checkpointRefs := o.checkpointRefs
	if len(checkpointRefs) == 0 {
		own, err := t.commitsIn(ctx, repo)
		if len(own) == 0 {
			return nil, err
		}
		checkpointRefs = o.checkpointsByTime(own)
	}
	commits, err := resolve(ctx, repo, checkpointRefs)
	if len(commits) > 0 {
		o.checkpointRefs = checkpointRefs
	}
	return commits, err
}

// resolve looks up checkpoints by hash, which also finds the commits that a restore removed from the log.
func resolve(ctx context.Context, gitDir string, checkpointRefs []checkpointRef) (snapshots, error) {
	repo, err := gitread.Open(gitDir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	var hashes []string
	for _, m := range checkpointRefs {
		hashes = append(hashes, m.hash, m.from)
	}
	commits, err := repo.Commits(ctx, hashes...)
	if err != nil || !checkpointRefs[0].afterEdit {
		return commits, err
	}
	parents, err := repo.Commits(ctx, commits[checkpointRefs[0].hash].Parents...)
	if err != nil {
		return nil, err
	}
	maps.Copy(commits, parents)
	return commits, nil
}

func logOf(ctx context.Context, gitDir string) ([]gitread.Commit, error) {
	repo, err := gitread.Open(gitDir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	return repo.Log(ctx)
}

// commitsIn returns the task's own checkpoints in a repository, oldest first.
func (t *task) commitsIn(ctx context.Context, repo string) ([]gitread.Commit, error) {
	if repo != t.ownRepo() {
		return t.store.commitsOf(ctx, repo, t.name)
	}
	return logOf(ctx, repo)
}

// checkpointsByTime assigns each commit to the last prompt before it. It is for histories that contain no hashes.
func (o *outline) checkpointsByTime(commits []gitread.Commit) []checkpointRef {
	timed := true
	for _, s := range o.subtasks[1:] {
		timed = timed && !s.Time.IsZero()
	}
	checkpointRefs := make([]checkpointRef, len(commits))
	i := 0
	for n, c := range commits {
		// A commit's time is truncated to the second, and most checkpoints that follow a prompt fall in the same second.
		at, grain := c.Time, time.Second
		if m := commitMessage.FindStringSubmatch(c.Message); m != nil && m[3] != "" {
			ms, _ := strconv.ParseFloat(m[3], 64) // It is all digits.
			at, grain = timeOf(ms), time.Millisecond
		}
		before := i
		for timed && i+1 < len(o.subtasks) && !o.subtasks[i+1].Time.Truncate(grain).After(at) {
			i++
		}
		checkpointRefs[n] = checkpointRef{
			hash: c.Hash, time: at, subtask: i, owner: i,
			opens:     i > before && grain == time.Second && o.subtasks[i].Time.Truncate(grain).Equal(at),
			afterEdit: !o.firstEdit.IsZero() && o.firstEdit.Before(at),
		}
		if !timed {
			checkpointRefs[n].owner = -1
		}
	}
	return checkpointRefs
}
