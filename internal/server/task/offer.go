package task

import (
	"slices"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
)

// offer is the work that someone can run now. fits and narrow are the same rule, in memory and in SQL.
type offer struct {
	runnerID id.ID // empty for a bot without a runner
	folders  account.Folders
	// retryInPlace is also for a session that keeps its folder.
	inPlace, retryInPlace, inWorktree places
}

func (o offer) fits(e *Execution) bool {
	where := o.inPlace
	if e.Worktree {
		where = o.inWorktree
	} else if e.RetryOfID != "" || e.KeepsFolder {
		where = o.retryInPlace
	}
	return (e.RunnerID == "" || e.RunnerID == o.runnerID) && where.admit(e.Project) && e.allows(o.runnerID, o.folders.Of(e.Project))
}

func (o offer) narrow(q *bun.SelectQuery) *bun.SelectQuery {
	if len(o.folders) > 0 {
		var keys, repositories []string
		for _, folder := range o.folders {
			keys, repositories = append(keys, folder.Project+"/"+folder.Key), append(repositories, folder.Project+"/"+folder.Repository)
		}
		q.Where(`folder_key IS NULL OR project || '/' || folder_key = ANY(?::text[])
			OR folder_runner_id <> ? AND project || '/' || folder_repository = ANY(?::text[])`,
			pgdialect.Array(keys), string(o.runnerID), pgdialect.Array(repositories))
	}
	return q.Where("runner_id IS NULL OR runner_id = ?", string(o.runnerID)).
		Where("CASE WHEN worktree THEN ? WHEN retry_of_id IS NOT NULL OR keeps_folder THEN ? ELSE ? END",
			o.inWorktree.condition(), o.retryInPlace.condition(), o.inPlace.condition())
}

// oldest selects the id of the oldest of some waiting executions, which all fit. Where the offer names
// its projects it looks in each, so that a long queue for another, or for one that is in use, costs nothing.
func (o offer) oldest(waiting *bun.SelectQuery) *bun.SelectQuery {
	fitting := waiting.Clone().Column("id", "position").Limit(1)
	q := waiting.NewSelect().Column("id").Order("position")
	if o.retryInPlace.anyProject || o.inWorktree.anyProject {
		return q.TableExpr("(?) AS oldest", fitting.Order("position"))
	}
	// The range and the order leave executions_unclaimed_in as the only good plan, and the type keeps '' from becoming a parameter.
	const project = "coalesce(project, text '')"
	fitting.Where("worktree = place.worktree AND " + project + " BETWEEN place.project AND place.project").OrderExpr(project + ", position")
	return q.TableExpr("(SELECT false, unnest(?::text[]) UNION ALL SELECT true, unnest(?::text[])) AS place (worktree, project), LATERAL (?) AS oldest",
		pgdialect.Array(o.retryInPlace.names()), pgdialect.Array(o.inWorktree.names()), fitting)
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
		p.noProject, p.anyProject, bun.List(p.names()))
}

// names returns the projects, and the empty name that stands for none.
func (p places) names() []string { return append([]string{""}, p.projects...) }
