package query

import (
	"context"
	"regexp"
	"strings"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// fewMatches is the number of matches up to which fetching and sorting them all is faster than scanning a list until a
// page is full.
const fewMatches = 2000

var (
	likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)
	// trigram matches a search that the trigram index can help with.
	trigram = regexp.MustCompile(`[\pL\pN]{3}`)
)

// searching narrows a scope to the rows whose search text holds each of the words.
func searching(of scope, words string) (scope, error) {
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		q := of(conn, caller)
		for word := range strings.FieldsSeq(text.Fold(words)) {
			q.Where("?TableAlias.search_text LIKE ?", "%"+likeEscaper.Replace(word)+"%")
		}
		return q
	}, text.CheckLine("filter.search", words)
}

// taskText is the indexed copy of a task's search text.
type taskText struct{ Position int64 }

// textsIn selects the positions of all the workspace's tasks, so it may only narrow a scope of tasks.
func textsIn(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return db.Select[taskText](conn, caller.WorkspaceID).Column("position")
}

// searchForAll is like searching, for a scope of tasks that will be read in full.
func searchForAll(tasks scope, words string) (scope, error) {
	if !trigram.MatchString(words) {
		return searching(tasks, words)
	}
	found, err := searching(textsIn, words)
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		return tasks(conn, caller).Where("position IN (?)", found(conn, caller))
	}, err
}

// searchForPage is like searching, for a scope of tasks of which one page will be read. It asks the index how many
// match. PostgreSQL would only estimate that, and scan the whole list if it expects to fill a page early.
func (s *Reader) searchForPage(ctx context.Context, tasks scope, words string) (scope, error) {
	matching, err := searching(tasks, words)
	if err != nil || !trigram.MatchString(words) {
		return matching, err
	}
	found, _ := searching(textsIn, words)
	q, err := s.visible(ctx, found)
	if err != nil {
		return nil, err
	}
	var positions []int64
	if err := s.db.NewRaw("SELECT ARRAY(?)", q.Limit(fewMatches+1)).Scan(ctx, pgdialect.Array(&positions)); err != nil || len(positions) > fewMatches {
		return matching, err
	}
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		return matching(conn, caller).Where("?TableAlias.position = ANY (?::bigint[])", pgdialect.Array(positions))
	}, nil
}
