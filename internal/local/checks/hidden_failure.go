package checks

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// outputFilters succeed whatever they are given.
	outputFilters = []string{"tee", "tail", "head", "cat"}
	// helpers judge nothing, so their status may be lost. A condition such as "[ -f x ] && make" is meant to be false at times.
	helpers = []string{"cd", "test", "[", "command", "echo", "printf", "yes", "cat", "ls"}
)

// findHiddenFailure returns an error for a command that "sh -e" would pass although a part of it has failed. It looks only
// for the usual slips, and leaves a command that it cannot parse to the shell.
func findHiddenFailure(command string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil //nolint:nilerr // The shell reports a syntax error when the check runs.
	}
	for i, statement := range file.Stmts {
		source := command[statement.Pos().Offset():statement.End().Offset()]
		if filter := finalFilter(statement); filter != "" && !strings.Contains(command, "pipefail") {
			return fmt.Errorf(`%q has the exit status of %s, which hides a failure; remove the "| %s", since Errand keeps the end of the output`, source, filter, filter)
		}
		hasLaterLine := i+1 < len(file.Stmts) && file.Stmts[i+1].Pos().Line() > statement.End().Line()
		if hasLaterLine && (statement.Negated || hasUnwatchedCondition(statement)) {
			return fmt.Errorf(`sh goes on to the next line when %q fails; add "|| exit 1" to that line, or make it a check of its own`, source)
		}
	}
	return nil
}

// finalFilter returns the output filter that ends a statement's last pipeline, if it hides another program's status.
func finalFilter(statement *syntax.Stmt) string {
	switch pair, _ := statement.Cmd.(*syntax.BinaryCmd); {
	case pair == nil:
	case pair.Op == syntax.AndStmt:
		return finalFilter(pair.Y)
	case pair.Op == syntax.Pipe && slices.Contains(outputFilters, programOf(pair.Y)) && !slices.Contains(helpers, programOf(pair.X)):
		return programOf(pair.Y)
	}
	return ""
}

// hasUnwatchedCondition reports whether a statement has real work on the left of an &&, where -e does not apply.
func hasUnwatchedCondition(statement *syntax.Stmt) bool {
	pair, _ := statement.Cmd.(*syntax.BinaryCmd)
	if pair == nil || pair.Op != syntax.AndStmt {
		return false
	}
	left := pair.X
	if earlier, _ := left.Cmd.(*syntax.BinaryCmd); earlier != nil && earlier.Op == syntax.AndStmt {
		left = earlier.Y
	}
	return !slices.Contains(helpers, programOf(left)) || hasUnwatchedCondition(pair.X)
}

// programOf returns the first word of a simple command, or else "".
func programOf(statement *syntax.Stmt) string {
	if call, _ := statement.Cmd.(*syntax.CallExpr); call != nil && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}
