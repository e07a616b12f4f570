package task

import (
	"slices"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/id"
)

// offer is the work that someone can run now. fits and narrow are the same rule, in memory and in SQL.
type offer struct {
	runnerID                          id.ID // empty for a bot without a runner
	inPlace, retryInPlace, inWorktree places
}

func (o offer) fits(e *Execution) bool {
	where := o.inPlace
	if e.Worktree {
		where = o.inWorktree
	} else if e.RetryOfID != "" {
		where = o.retryInPlace
	}
	return (e.RunnerID == "" || e.RunnerID == o.runnerID) && where.admit(e.Project)
}

func (o offer) narrow(q *bun.SelectQuery) *bun.SelectQuery {
	return q.Where("runner_id IS NULL OR runner_id = ?", string(o.runnerID)).
		Where("CASE WHEN worktree THEN ? WHEN retry_of_id IS NOT NULL THEN ? ELSE ? END",
			o.inWorktree.condition(), o.retryInPlace.condition(), o.inPlace.condition())
}

// places are the projects in which someone can work.
type places struct {
	projects []string
	// anyProject admits work that names any project, and noProject work that names none.
	anyProject, noProject bool
}

var anywhere = places{anyProject: true, noProject: true}

// within leaves only the wanted projects, unless those are nil.
func (p places) within(wanted []string) places {
	if wanted == nil {
		return p
	}
	return places{noProject: p.noProject, projects: slices.DeleteFunc(slices.Clone(wanted), func(project string) bool { return !p.admit(project) })}
}

func (p places) admit(project string) bool {
	if project == "" {
		return p.noProject
	}
	return p.anyProject || slices.Contains(p.projects, project)
}

func (p places) condition() schema.QueryAppender {
	return bun.SafeQuery("CASE WHEN project IS NULL THEN ? ELSE ? OR project IN (?) END",
		p.noProject, p.anyProject, bun.List(append([]string{""}, p.projects...)))
}
