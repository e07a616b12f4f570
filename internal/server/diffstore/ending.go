package diffstore

import "github.com/uptrace/bun"

// TouchingAnywhere is Touching for a file or a folder whose path only ends with name, which is clean.
// No index answers it.
func TouchingAnywhere(conn bun.IDB, name string) *bun.SelectQuery {
	return selectFiles(conn).ColumnExpr("diff_id AS id").
		Where("strpos('/' || path || '/', ?0) > 0 OR strpos('/' || old_path || '/', ?0) > 0", "/"+name+"/")
}
