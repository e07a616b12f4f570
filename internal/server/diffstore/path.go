package diffstore

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/base/typed"
)

const maxTypedPathBytes = 4096

// ParsePath checks and parses a path that a person typed to find files.
func ParsePath(typedPath string) (typed.Path, error) {
	if len(typedPath) > maxTypedPathBytes {
		return typed.Path{}, fault.Limit("path", "may have at most %d bytes; give its last part", maxTypedPathBytes)
	}
	return typed.ParsePath(typedPath), text.CheckBody("path", typedPath)
}

// RootPaths returns the paths from the project's root that a typed path may stand for, the most exact first.
// It is for a path that does not lead through the project's folder; see [typed.Path.Below] for one that does.
func RootPaths(typedPath string) []string {
	p := typed.ParsePath(typedPath)
	switch literal := path.Clean(typedPath); {
	case p.Start == typed.InSubfolder:
		return nil
	case p.Start == typed.AboveProject:
		return p.Endings()
	case literal != p.Name: // A file's own name may have a backslash in it, or end with a space.
		return []string{literal, p.Name}
	}
	return []string{p.Name}
}

// matchingPath returns the SQL condition for the files that a typed path refers to, as [typed.Path.Resolve] does.
// Each diff is resolved separately. A path from the project's root that the diff has is the only match. If it has
// none, a relative path matches in any folder.
func (s *Store) matchingPath(ctx context.Context, diffs []*Diff, typedPath string) (schema.QueryAppender, error) {
	p, err := ParsePath(typedPath)
	if err != nil || path.Clean(typedPath) == "." {
		return bun.Safe("true"), err
	}
	diffIDs := keys(diffs)
	diffsByProject := map[string][]id.ID{"": diffIDs}
	if p.Start == typed.AboveProject {
		if diffsByProject, err = s.groupByProject(ctx, diffIDs); err != nil {
			return nil, err
		}
	}
	var matches schema.QueryAppender = bun.Safe("false")
	for project, unresolved := range diffsByProject {
		names := p.Below(project)
		if names == nil {
			names = RootPaths(typedPath)
		}
		for _, name := range names {
			within, found, err := diffsWithPath(ctx, selectFilesOf(s.db, diffs...), unresolved, name)
			if err != nil {
				return nil, err
			}
			if len(found) > 0 {
				matches = bun.SafeQuery("? OR diff_id IN (?) AND (?)", matches, bun.List(found), within)
			}
			unresolved = slices.DeleteFunc(slices.Clone(unresolved), func(diffID id.ID) bool { return slices.Contains(found, diffID) })
		}
		if len(unresolved) > 0 && p.Start != typed.AboveProject {
			matches = bun.SafeQuery("? OR diff_id IN (?) AND (?)", matches, bun.List(unresolved), inAnyFolder(p.Name))
		}
	}
	return matches, nil
}

// diffsWithPath returns the condition for a path from the project's root, and those of the diffs that have the path.
func diffsWithPath(ctx context.Context, files *bun.SelectQuery, diffIDs []id.ID, name string) (within schema.QueryAppender, found []id.ID, err error) {
	if within, err = under(name); err != nil || len(diffIDs) == 0 {
		return within, nil, err
	}
	err = files.Distinct().Column("diff_id").Where("diff_id IN (?)", bun.List(diffIDs)).Where("?", within).Scan(ctx, &found)
	return within, found, err
}

// groupByProject returns the ids of diffs under the name of their session's project, which is empty if it has none.
func (s *Store) groupByProject(ctx context.Context, diffIDs []id.ID) (map[string][]id.ID, error) {
	var rows []struct {
		ID      id.ID
		Project string
	}
	err := s.db.NewRaw("SELECT d.id, s.project FROM diffs d JOIN sessions s ON s.id = d.session_id WHERE d.id IN (?)", bun.List(diffIDs)).Scan(ctx, &rows)
	groups := map[string][]id.ID{}
	for _, row := range rows {
		groups[row.Project] = append(groups[row.Project], row.ID)
	}
	return groups, err
}

// TouchingAnywhere is like Touching, but name may start in any folder of the project. It must be a clean path.
func TouchingAnywhere(conn bun.IDB, name string) *bun.SelectQuery {
	return selectFiles(conn).ColumnExpr("diff_id AS id").Where("?", inAnyFolder(name))
}

// inAnyFolder is like under, but name may start in any folder. It cannot use an index.
func inAnyFolder(name string) schema.QueryAppender {
	return bun.SafeQuery("strpos('/' || path || '/', ?0) > 0 OR strpos('/' || old_path || '/', ?0) > 0", "/"+name+"/")
}

// Touching returns a query for the ids, in a column named id, of the diffs that include a path: as a file's old or new
// path, or as a folder. The path starts at the project's root. "./src/" is "src", and "." matches every file.
// It does not look in revisions, which only sessions have.
func Touching(conn bun.IDB, path string) (*bun.SelectQuery, error) {
	within, err := under(path)
	if err != nil {
		return nil, err
	}
	return selectFiles(conn).ColumnExpr("diff_id AS id").Where("?", within), nil
}

// under returns the SQL condition that a file has the given path, or is inside that folder.
func under(name string) (schema.QueryAppender, error) {
	if err := text.CheckBody("path", name); err != nil {
		return nil, err
	}
	switch name = path.Clean(name); {
	case name == ".":
		return bun.Safe("true"), nil
	case path.IsAbs(name) || strings.HasPrefix(name+"/", "../"):
		return nil, fault.Invalid("path", "must be relative to the project's folder and within it, such as src/main.go")
	}
	// A folder's files sort from "name/" to "name0". The comparisons of left() are there so that the indexes can be
	// used.
	const condition = `left(?0, 500) = left(?1, 500) AND ?0 = ?1
		OR left(?0, 500) BETWEEN left(?2, 500) AND left(?3, 500) AND ?0 >= ?2 AND ?0 < ?3`
	in := func(column bun.Ident) schema.QueryAppender {
		return bun.SafeQuery(condition, column, name, name+"/", name+"0")
	}
	return bun.SafeQuery("? OR old_path IS NOT NULL AND (?)", in("file_diff.path"), in("file_diff.old_path")), nil
}
