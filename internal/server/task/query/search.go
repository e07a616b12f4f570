package query

import (
	"context"
	"regexp"
	"strings"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/id"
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

// searchedCharacters is how much of a task's instructions, and of its replies and errors together, a search looks in.
const searchedCharacters = 20_000

const taskTextSQL = " WHERE position = (SELECT position FROM tasks WHERE id = $1)"

// IndexInstructions returns the statement that lets searches find a task by the start of its instructions.
func IndexInstructions(taskID id.ID, content string) db.Statement {
	return db.SQL("UPDATE task_texts SET instructions = $2"+taskTextSQL, taskID, text.Fold(text.Prefix(content, searchedCharacters)))
}

// IndexOutcome returns the statement that lets searches find a task by a reply or an error. The oldest ones make room.
func IndexOutcome(taskID id.ID, outcome string) db.Statement {
	return db.SQL("UPDATE task_texts SET outcomes = right(outcomes || $2, $3)"+taskTextSQL,
		taskID, "\n"+text.Fold(text.Prefix(outcome, searchedCharacters)), searchedCharacters)
}

// searchingTasks is like searching, but also looks in instructions, replies and errors. It does not for a confined
// caller, since a task that has changed hands holds work that they may not see.
func searchingTasks(tasks scope, words string) (scope, error) {
	own, err := searching(tasks, words)
	texts, _ := searching(textsIn, words)
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		if caller.IsConfined() || text.Blank(words) {
			return own(conn, caller)
		}
		return tasks(conn, caller).Where("EXISTS (?)", texts(conn, caller).Where("task_text.position = task.position"))
	}, err
}

// taskText is what a search finds a task by. It is indexed.
type taskText struct{ Position int64 }

// textsIn selects the positions of all the workspace's tasks, so it may only narrow a scope of tasks.
func textsIn(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return db.Select[taskText](conn, caller.WorkspaceID).Column("position")
}

// searchForAll is like searching, for a scope of tasks that will be read in full.
func searchForAll(tasks scope, words string) (scope, error) {
	matching, err := searchingTasks(tasks, words)
	found, _ := searching(textsIn, words)
	return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
		if caller.IsConfined() && trigram.MatchString(words) { // The index narrows down what to look in.
			return matching(conn, caller).Where("position IN (?)", found(conn, caller))
		}
		return matching(conn, caller)
	}, err
}

// searchForPage is like searching, for a scope of tasks of which one page will be read. It asks the index how many
// match. PostgreSQL would only estimate that, and scan the whole list if it expects to fill a page early.
func (s *Reader) searchForPage(ctx context.Context, tasks scope, words string) (scope, error) {
	matching, err := searchingTasks(tasks, words)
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
