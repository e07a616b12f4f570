package rule

import (
	"errors"
	"io"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxCommand is the maximum size in bytes of a command line. A longer line is treated as one that cannot be parsed.
const MaxCommand = 256 << 10

// A line that exceeds one of these limits is also treated as one that cannot be parsed.
const (
	maxCommands    = 2000
	maxWrappers    = 16             // programs that run each other, as in: sudo env sh -c …
	maxWordBytes   = 4 * MaxCommand // in all words, after braces and nested scripts
	maxTreeDepth   = 1000           // a && b && c is two levels deeper than a && b
	maxStackFrames = 2000
)

// line is a parsed command line.
type line struct {
	// commands are the simple commands written in the line itself, including those in lists, pipes, loops and
	// substitutions.
	commands []*command
	// all holds commands, plus the commands that those run indirectly, as through sudo or sh -c.
	all []*command
	// unreadable is set if the line may run a command that is not in all.
	unreadable bool
	// sideEffects is set if the shell itself does what no command rule describes, such as writing a file or setting a variable.
	sideEffects bool
}

// command is a simple command: a program with its arguments.
type command struct {
	assignments []word
	words       []word // never empty
	dir         string // a glob for where it runs, relative to where the line starts
	input       *word  // a here-document or here-string

	// runs are the commands that this command runs, as sudo does. The last of them starts at words[runsAt].
	runs   []*command
	runsAt int
	// transparent is set if the command does nothing but run the commands in runs.
	transparent bool
}

func (c *command) program() string { return programName(c.words[0].text) }

// lineParser collects a line's commands.
type lineParser struct {
	line
	dir       string
	wrappers  int
	wordBytes int
}

func parseLine(source string) *line {
	p := lineParser{dir: "."}
	p.unreadable = len(source) > MaxCommand || strings.Contains(source, unknown)
	p.commands = p.parseScript(source[:min(len(source), MaxCommand)])
	return &p.line
}

// parseScript returns the commands before the first syntax error, since a shell may run those.
func (p *lineParser) parseScript(source string) (commands []*command) {
	source = strings.ReplaceAll(source, unknown, "${unknown}")
	// The parser treats a carriage return as a space, while a shell treats it as part of a word, so the two may see
	// different commands.
	p.sideEffects = p.sideEffects || strings.Contains(source, "\r")
	// A here-document's body is read after its statement, so all are collected first.
	var statements []*syntax.Stmt
	for statement, err := range syntax.NewParser().StmtsSeq(shallowReader{strings.NewReader(source)}) {
		if err != nil {
			p.unreadable = true
		} else {
			statements = append(statements, statement)
		}
	}
	for _, statement := range statements {
		commands = append(commands, p.walk(statement)...)
	}
	return commands
}

// shallowReader is a reader that fails once the call stack is too deep, to bound the parser's recursion. The parser has
// no depth limit of its own, but it calls Read for every kilobyte of input.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(b []byte) (int, error) {
	if runtime.Callers(maxStackFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("nested too deeply")
	}
	return r.Reader.Read(b)
}

func (p *lineParser) walk(root syntax.Node) (commands []*command) {
	var leave []func() // what to do at the end of each open node
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			leave[len(leave)-1]()
			leave = leave[:len(leave)-1]
			return true
		}
		if len(leave) == maxTreeDepth || p.pastLimits() {
			p.unreadable = true
			return false
		}
		p.sideEffects = p.sideEffects || hasSideEffect(node)
		atEnd := func() {}
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
			dir := p.dir
			atEnd = func() { p.dir = dir }
		case *syntax.Stmt:
			if c := p.readCommand(node); c != nil {
				commands = append(commands, p.add(c))
			}
		}
		leave = append(leave, atEnd)
		return true
	})
	return commands
}

func (p *lineParser) pastLimits() bool {
	return len(p.all) >= maxCommands || p.wordBytes > maxWordBytes || p.wrappers > maxWrappers
}

// readCommand returns nil for a statement that is not a simple command.
func (p *lineParser) readCommand(statement *syntax.Stmt) *command {
	c := &command{}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		c.assignments = readAssignments(node.Assigns)
		for _, arg := range node.Args {
			if c.words = append(c.words, p.count(expandWord(arg))...); p.pastLimits() {
				break
			}
		}
	case *syntax.DeclClause:
		c.words = append([]word{literal(node.Variant.Value)}, readAssignments(node.Args)...)
	}
	if len(c.words) == 0 {
		return nil
	}
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			c.input = new(readHereDocument(redirect.Hdoc))
		} else if redirect.Op == syntax.WordHdoc {
			c.input = new(readWord(redirect.Word))
		}
	}
	return c
}

func (p *lineParser) count(words []word) []word {
	for _, w := range words {
		p.wordBytes += len(w.text) + 1
	}
	return words
}

func readHereDocument(body *syntax.Word) word {
	return readWord(&syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: body.Parts}}})
}

func readAssignments(assigns []*syntax.Assign) (words []word) {
	for _, a := range assigns {
		switch {
		case a.Name == nil:
			words = append(words, readWord(a.Value))
		case a.Naked:
			words = append(words, literal(a.Name.Value))
		case a.Append || a.Index != nil || a.Array != nil:
			words = append(words, literal(a.Name.Value+"="+unknown))
		default:
			words = append(words, literal(a.Name.Value+"="+readWord(a.Value).text))
		}
	}
	return words
}

// add records a command, and any commands that it runs.
func (p *lineParser) add(c *command) *command {
	c.dir = p.dir
	p.all = append(p.all, c)
	// Only the base name must be known: in "$HOME"/bin/tool the folder is a variable, but the program is still tool.
	if name := (word{text: path.Base(c.words[0].text), glob: path.Base(c.words[0].glob)}); !name.isKnown() || name.isGlob() {
		p.unreadable = true
	}
	if name := c.program(); name == "cd" || name == "pushd" {
		if targets := operands(c.words[1:]); len(targets) == 0 {
			p.dir = "~"
		} else if targets[0].isKnown() && targets[0].text != "-" {
			p.dir = resolve(p.dir, targets[0].glob)
			p.wordBytes += len(p.dir)
		}
	}
	if p.wrappers++; p.pastLimits() {
		p.unreadable = true
	} else {
		p.unwrap(c)
	}
	p.wrappers--
	return c
}

func resolve(dir, file string) string {
	if path.IsAbs(file) || file == "~" || strings.HasPrefix(file, "~/") {
		return path.Clean(file)
	}
	return path.Join(dir, file)
}

// operands returns the arguments that are not options.
func operands(args []word) (found []word) {
	for i, arg := range args {
		if arg.text == "--" {
			return append(found, args[i+1:]...)
		}
		if !arg.isOption() {
			found = append(found, arg)
		}
	}
	return found
}

// hasSideEffect reports whether a node can write a file, set a variable, or run text that it computes.
func hasSideEffect(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		return len(node.Args) == 0
	case *syntax.Redirect:
		return !isSideEffectFreeRedirect(node)
	case *syntax.ParamExp:
		return node.Excl || node.Index != nil || node.Slice != nil || node.Exp != nil && !slices.Contains(defaultValueOperators, node.Exp.Op)
	case *syntax.ForClause, *syntax.FuncDecl, *syntax.CoprocClause, *syntax.TestClause, *syntax.ExtGlob,
		*syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause:
		return true
	}
	return false
}

var (
	defaultValueOperators = []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull}
	fileDescriptor        = regexp.MustCompile(`^(\d+-?|-)$`)
)

func isSideEffectFreeRedirect(r *syntax.Redirect) bool {
	if r.N != nil && !fileDescriptor.MatchString(r.N.Value) {
		return false // {name}>file sets a variable.
	}
	target := readWord(r.Word)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.RdrIn: // Bash opens a connection for /dev/tcp/HOST/PORT.
		return target.isKnown() && !strings.HasPrefix(target.text, "/dev/tcp/") && !strings.HasPrefix(target.text, "/dev/udp/")
	case syntax.DplIn, syntax.DplOut:
		return fileDescriptor.MatchString(target.text) || target.text == "/dev/null"
	default:
		return target.text == "/dev/null"
	}
}
