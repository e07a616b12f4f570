package acp

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/errand/errand/internal/base/rule"
)

// unknownCommand stands for a command that cannot be determined. No command rule allows a line that contains it, and if
// any rule denies or asks about a command, a person is asked.
const unknownCommand = `"$UNKNOWN_COMMAND"`

// inexactLine returns the line for a call that may run more than, or something other than, its likely text.
func inexactLine(likely string) string { return strings.TrimSpace(unknownCommand + "\n" + likely) }

func isExact(line string) bool { return line != "" && !strings.HasPrefix(line, unknownCommand) }

// knownInputs are the fields of a tool's input that hold its command, or that have no effect on what the command does.
var knownInputs = []string{
	"command", "commands", "cmd", "description", "cwd", "workdir", "timeout", "timeout_ms", "justification", "run_in_background",
}

// lineOf returns the shell line that a tool's input stands for, or "" if it has no command.
// The input is a line, a list of inputs, or an object with "commands", "cmd", or "command" and perhaps "args".
func lineOf(input any) string {
	switch input := input.(type) {
	case string:
		return input
	case []any:
		lines := make([]string, len(input))
		for i, item := range input {
			if lines[i] = lineOf(item); lines[i] == "" {
				lines[i] = unknownCommand
			}
		}
		return joinLines(lines)
	case map[string]any:
		return lineOfFields(maps.Clone(input))
	}
	return ""
}

func lineOfFields(fields map[string]any) string {
	var lines []string
	if command, ok := fields["command"]; ok {
		args, _ := fields["args"].([]any)
		if argv, isList := command.([]any); isList {
			lines = append(lines, quoteAll(slices.Concat(argv, args)))
		} else if len(args) > 0 {
			lines = append(lines, quoteAll(append([]any{command}, args...)))
		} else {
			lines = append(lines, lineOf(command))
		}
		if args != nil {
			delete(fields, "args")
		}
	}
	line := joinLines(append(lines, lineOf(fields["commands"]), lineOf(fields["cmd"])))
	for name := range fields {
		if isExact(line) && !slices.Contains(knownInputs, name) {
			return inexactLine(line)
		}
	}
	return line
}

// quoteAll returns the line that runs a program with its arguments.
func quoteAll(argv []any) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		word, isText := arg.(string)
		quoted, err := syntax.Quote(word, syntax.LangBash)
		if !isText || err != nil {
			return inexactLine(strings.Join(words, " "))
		}
		words[i] = quoted
	}
	return strings.Join(words, " ")
}

// joinLines combines lines that each run in their own shell. An incomplete line goes last, so that its open quote or
// here-document cannot hide the others.
func joinLines(lines []string) string {
	if lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }); len(lines) <= 1 {
		return strings.Join(lines, "")
	}
	var complete, rest []string
	for _, line := range lines {
		if _, ok := parse(line); ok && isExact(line) {
			complete = append(complete, "( "+line+"\n)")
		} else {
			rest = append(rest, line)
		}
	}
	if len(rest) > 0 {
		return inexactLine(strings.Join(slices.Concat(complete, rest), "\n"))
	}
	return strings.Join(complete, "\n")
}

// maxNesting protects the recursive parser from a line that is crafted to overflow the stack.
const maxNesting = 10_000

func parse(line string) (*syntax.File, bool) {
	if len(line) > rule.MaxCommand || strings.Count(line, "(")+strings.Count(line, "{") > maxNesting {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	return file, err == nil
}

// plainWords returns the words of a line if it is a single command that contains only literal text and quotes.
func plainWords(line string) []*syntax.Word {
	file, ok := parse(line)
	if !ok || len(file.Stmts) != 1 {
		return nil
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || call.Pos().Offset() != 0 || int(call.End().Offset()) != len(line) {
		return nil
	}
	syntax.Walk(call, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			ok = false
		}
		return ok
	})
	if !ok {
		return nil
	}
	return call.Args
}

func unquote(word *syntax.Word) string {
	text, _ := expand.Literal(nil, word) // Only an expansion can fail, and a plain word has none.
	return text
}

// codexLine returns the shell line in a permission request from Codex.
//
// The adapter removes the shell's name from a quoted argv, but leaves the script quoted if quoting it took more than
// one kind of quote. Only the characters ` $ ! ^ cause that, and they are then in single quotes. A script that already
// has this form is always quoted once more, so the two cases cannot be confused.
func codexLine(input any) string {
	line := lineOf(input)
	likely := strings.TrimPrefix(line, unknownCommand+"\n")
	switch words := plainWords(likely); {
	case len(words) > 1 && words[0].Lit() == "write_stdin": // It types into a program that is running.
		return inexactLine(unquote(words[len(words)-1]))
	case len(words) == 1 && len(words[0].Parts) > 1 && slices.ContainsFunc(words[0].Parts, needsSingleQuotes):
		return strings.TrimSuffix(line, likely) + unquote(words[0])
	}
	return line
}

func needsSingleQuotes(part syntax.WordPart) bool {
	quoted, ok := part.(*syntax.SglQuoted)
	return ok && strings.ContainsAny(quoted.Value, "`$!^")
}
