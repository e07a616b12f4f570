package engine_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// mayNameSQL are the packages that import database/sql or its driver package, and run no query. The id
// libraries implement its Scanner and Valuer interfaces, and fault recognizes its error for a lost connection.
var mayNameSQL = []string{"database/sql", "go.jetify.com/typeid", "github.com/gofrs/uuid/v5", "github.com/errand/errand/internal/base/fault"}

func TestTheEngineDependsOnNoDatabase(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(listed), "internal/base/id")
	for line := range strings.Lines(string(listed)) {
		pkg, imports, _ := strings.Cut(line, " ")
		require.NotRegexp(t, `pgx|uptrace|lib/pq|redis|asynq|server/infra`, pkg)
		if !slices.Contains(mayNameSQL, pkg) {
			require.NotContains(t, imports, "database/sql", pkg)
		}
	}
}

func TestRulesUseNoContextClockOrRandomness(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	require.Contains(t, paths, "change.go")
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for _, imported := range file.Imports {
			require.NotRegexp(t, `^"(context|os|math/rand.*|crypto/rand)"$`, imported.Path.Value, path)
		}
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if pkg, ok := selector.X.(*ast.Ident); ok {
					require.NotContains(t, impure, pkg.Name+"."+selector.Sel.Name, "%s must get this from its Env", path)
				}
			}
		}
	}
}

var impure = []string{"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.NewTimer", "id.New"}
