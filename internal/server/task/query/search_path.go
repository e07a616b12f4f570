package query

import (
	"context"
	"path"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
)

// These are regular expressions for PostgreSQL.
const (
	// editCall matches the body of a call of a tool that writes files: Claude Code's, and those of Cline and its relatives.
	editCall = `^(write|edit|editor|multi_?edit|notebook_?edit|edit_file|write_to_file|replace_in_file|apply_(diff|patch)|` +
		`insert_?content|search_?(and_?)?replace|delete_?file|editedExistingFile|newFileCreated|fileDeleted|appliedDiff)(:|$)`
	// pathInBody finds the path in such a body. It is all that is left of an input that was too large to keep.
	pathInBody = `^[^:]*: (.*)$`
	// pathInData finds each path in the call's JSON: in a field, or in the header of a file in a patch.
	pathInData = `"(?:path|file_path|notebook_path)": ?"([^"]*)"|\*\*\* (?:Add File|Update File|Delete File|Move to): ((?:[^\\"]|\\\\)*)`
)

// projectOfSubtask is SQL for the name of the project that the current subtask ran in.
const projectOfSubtask = "(SELECT project FROM sessions WHERE id = subtask.session_id)"

// touchingPath narrows a scope of subtasks to those that changed a file or a folder: according to their diff or, if
// they have none, their tool calls. A path can have several interpretations, and the first that finds anything is used.
func (s *Reader) touchingPath(ctx context.Context, subtasks scope, typedPath string) (scope, error) {
	if typedPath == "" {
		return subtasks, nil
	}
	conditions, err := s.interpretations(ctx, typedPath)
	if err != nil {
		return nil, err
	}
	narrowed := func(condition schema.QueryAppender) scope {
		return func(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
			return subtasks(conn, caller).Where("?", condition)
		}
	}
	last := len(conditions) - 1
	for _, condition := range conditions[:last] {
		q, err := s.visible(ctx, narrowed(condition))
		if err != nil {
			return nil, err
		}
		if found, err := q.Exists(ctx); found || err != nil {
			return narrowed(condition), err
		}
	}
	return narrowed(conditions[last]), nil
}

// interpretations returns a condition on subtasks for each thing that a path may mean, the most exact first.
// They follow [typed.Path.Resolve].
func (s *Reader) interpretations(ctx context.Context, typedPath string) (conditions []schema.QueryAppender, err error) {
	p, err := diffstore.ParsePath(typedPath)
	if err != nil {
		return nil, err
	}
	if p.Start == typed.AboveProject {
		if condition, err := s.touchedBelowProject(ctx, p); condition != nil || err != nil {
			return []schema.QueryAppender{condition}, err
		}
	}
	for _, name := range diffstore.RootPaths(typedPath) {
		condition, err := s.touched(name)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition)
	}
	if p.Start != typed.AboveProject {
		conditions = append(conditions, s.touchedAnywhere(p.Name))
	}
	return conditions, nil
}

// touchedBelowProject returns the condition for an absolute path that leads through a folder named like a project. It
// returns nil for any other path.
func (s *Reader) touchedBelowProject(ctx context.Context, p typed.Path) (schema.QueryAppender, error) {
	sessions, err := s.visible(ctx, whereIn(sessionsOf, "project", p.Folders()))
	if err != nil {
		return nil, err
	}
	var projects []string
	if err := sessions.Distinct().Column("project").Scan(ctx, &projects); err != nil || len(projects) == 0 {
		return nil, err
	}
	condition := editedByTool(p.Name, bun.SafeQuery("strpos(edited, ?) > 0", "/"+p.Name+"/"))
	for _, project := range projects {
		for _, name := range p.Below(project) {
			touched, err := s.touched(name)
			if err != nil {
				return nil, err
			}
			condition = bun.SafeQuery("? OR "+projectOfSubtask+" = ? AND (?)", condition, project, touched)
		}
	}
	return condition, nil
}

// touched is the condition that a subtask changed a path from its project's root. A tool call may have the absolute path.
func (s *Reader) touched(name string) (schema.QueryAppender, error) {
	diffs, err := diffstore.Touching(s.db, name)
	within := bun.SafeQuery("starts_with(edited, ?0) OR strpos(edited, '/' || "+projectOfSubtask+" || ?0) > 0", "/"+name+"/")
	if name == "." {
		name, within = "", bun.SafeQuery("true")
	}
	return bun.SafeQuery("diff_id IN (?) OR ?", diffs, editedByTool(name, within)), err
}

// touchedAnywhere is touched for a path that may start in any folder of the project.
func (s *Reader) touchedAnywhere(name string) schema.QueryAppender {
	// An absolute path also has the folders above the project.
	const start = "CASE WHEN named.path ~ '^([A-Za-z]:|[/\\\\])' THEN strpos(edited, '/' || " + projectOfSubtask + " || '/') END"
	anywhere := bun.SafeQuery("strpos(substr(edited, greatest("+start+", 1)), ?) > 0", "/"+name+"/")
	return bun.SafeQuery("diff_id IN (?) OR ?", diffstore.TouchingAnywhere(s.db, name), editedByTool(name, anywhere))
}

// editedByTool is the condition that a subtask has no diff, and called a tool to write a file that matches. In matches,
// "named.path" is the path as the call has it, and "edited" is that path with forward slashes, including one at each
// end. Only calls that mention the last part of name are parsed.
func editedByTool(name string, matches schema.QueryAppender) schema.QueryAppender {
	_, lastPart := path.Split(name)
	return bun.SafeQuery(`diff_id IS NULL AND EXISTS (
		SELECT FROM messages m
		WHERE m.subtask_id = subtask.id AND m.kind = 'TOOL_CALL' AND m.body ~* ?0
		AND (strpos(m.body, ?1) > 0 OR strpos(m.data::text, ?1) > 0) AND EXISTS (
			SELECT FROM (
				SELECT substring(m.body FROM ?2)
				UNION ALL SELECT coalesce(found[1], found[2]) FROM regexp_matches(m.data::text, ?3, 'g') AS found
			) AS named (path), regexp_replace('/' || named.path || '/', ?4, '/', 'g') AS edited
			WHERE edited IS NOT NULL AND (?5)))`,
		editCall, lastPart, pathInBody, pathInData, `[/\\]+(\.[/\\]+)*`, matches)
}
