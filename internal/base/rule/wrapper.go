package rule

import (
	"path"
	"slices"
	"strings"
)

// wrapper describes a program that runs the command in its arguments.
type wrapper struct {
	// valueOptions are the letters, and longValueOptions the names, of the options that take the next word as their value.
	valueOptions     string
	longValueOptions []string
	// operands is how many other arguments come before the command.
	operands int
	// transparent is set if the wrapper does not change the command's permissions, files or variables.
	transparent bool
}

var wrappers = map[string]wrapper{
	"builtin": {},
	"busybox": {},
	"command": {},
	"doas":    {valueOptions: "uC"},
	"env":     {valueOptions: "uCP", longValueOptions: []string{"--unset", "--chdir"}},
	"exec":    {valueOptions: "a"},
	"flock":   {valueOptions: "wE", longValueOptions: []string{"--timeout", "--wait"}, operands: 1},
	"ionice":  {valueOptions: "cn", longValueOptions: []string{"--class", "--classdata"}},
	"nice":    {valueOptions: "n", longValueOptions: []string{"--adjustment"}, transparent: true},
	"nohup":   {},
	"setsid":  {},
	"stdbuf":  {valueOptions: "ioe", longValueOptions: []string{"--input", "--output", "--error"}},
	"sudo":    {valueOptions: "CDghpRrTtUu", longValueOptions: []string{"--user", "--group", "--chdir", "--host", "--prompt"}},
	"time":    {valueOptions: "fo", longValueOptions: []string{"--format", "--output"}},
	"timeout": {valueOptions: "ks", longValueOptions: []string{"--kill-after", "--signal"}, operands: 1, transparent: true},
	"xargs": {
		valueOptions:     "adEIJLnPs",
		longValueOptions: []string{"--arg-file", "--delimiter", "--max-args", "--max-procs", "--max-chars"},
	},
}

var (
	shells       = []string{"sh", "bash", "zsh", "dash", "ksh", "ash"}
	shellOptions = wrapper{valueOptions: "oO", longValueOptions: []string{"--rcfile", "--init-file"}}
	gitOptions   = wrapper{valueOptions: "Cc", longValueOptions: []string{"--git-dir", "--work-tree", "--namespace", "--config-env"}}
)

// skipOptions returns the index of the first word after a program's name and its options. It may be len(words).
func (w wrapper) skipOptions(words []word) int {
	i := 1
	for ; i < len(words) && strings.HasPrefix(words[i].text, "-"); i++ {
		option := words[i].text
		if option == "--" {
			return i + 1
		}
		endsInValueOption := !strings.HasPrefix(option, "--") && strings.IndexAny(option, w.valueOptions) == len(option)-1
		if endsInValueOption || slices.Contains(w.longValueOptions, option) {
			i++
		}
	}
	return min(i, len(words))
}

// unwrap finds the commands that c runs, and records them in c.runs.
func (p *lineParser) unwrap(c *command) {
	name := c.program()
	w, isWrapper := wrappers[name]
	switch {
	case isWrapper:
		p.unwrapArguments(c, w)
	case slices.Contains(shells, name):
		p.unwrapShell(c)
	case name == "eval":
		c.runs, c.runsAt = p.parseScript(strings.Join(texts(c.words[1:]), " ")), len(c.words)-1
	case name == "trap" && len(c.words) > 2:
		c.runs, c.runsAt = p.parseScript(c.words[1].text), 1
	case name == "find":
		p.unwrapFind(c)
	}
}

func (p *lineParser) unwrapArguments(c *command, w wrapper) {
	name := c.program()
	start := min(w.skipOptions(c.words)+w.operands, len(c.words))
	options := c.words[1:start]
	if name == "command" && (hasShortOption(options, 'v') || hasShortOption(options, 'V')) {
		return // It only looks the command up.
	}
	if name == "env" && (hasShortOption(options, 'S') || hasLongOption(options, "--split-string")) {
		p.unreadable = true
	}
	inner := &command{input: c.input}
	for ; start < len(c.words) && assignment.MatchString(c.words[start].text); start++ {
		inner.assignments = append(inner.assignments, c.words[start])
	}
	if inner.words = c.words[start:]; len(inner.words) == 0 {
		return
	}
	if name == "xargs" {
		inner.words = p.count(withFiles(inner.words, p.pipedFiles(), true))
	}
	c.runs, c.runsAt = []*command{p.add(inner)}, start
	c.transparent = w.transparent && isSystemProgram(c) && !slices.ContainsFunc(options, func(w word) bool { return !w.isKnown() })
}

// pipedFiles returns the input of the xargs command that was just added. It is known only if a find comes before it.
func (p *lineParser) pipedFiles() []word {
	if n := len(p.all); n >= 2 && p.all[n-2].program() == "find" {
		return foundFiles(p.all[n-2])
	}
	return []word{literal(unknown)}
}

// withFiles puts files in place of the first {}, or else at the end if orAppend is set.
func withFiles(words, files []word, orAppend bool) []word {
	if i := slices.IndexFunc(words[1:], func(w word) bool { return w.text == "{}" }); i >= 0 {
		return slices.Concat(words[:i+1], files, words[i+2:])
	}
	if orAppend {
		return slices.Concat(words, files)
	}
	return words
}

func (p *lineParser) unwrapShell(c *command) {
	defer func(dir string) { p.dir = dir }(p.dir)
	start := shellOptions.skipOptions(c.words)
	options := c.words[1:start]
	c.runsAt = start
	switch {
	case start < len(c.words) && hasShortOption(options, 'c'):
		script := c.words[start]
		c.runs = p.parseScript(script.text)
		c.transparent = isSystemProgram(c) && len(c.words) == 3 && slices.Contains([]string{"-c", "-lc"}, c.words[1].text)
		// A variable inside the script is expanded first, so its value may add more commands.
		p.sideEffects = p.sideEffects || !script.isKnown() || script.isGlob()
	case start < len(c.words) && !hasShortOption(options, 's'):
		c.runs = []*command{p.add(&command{words: c.words[start:]})}
	case c.input != nil:
		c.runs, c.runsAt = p.parseScript(c.input.text), len(c.words)
		p.sideEffects = p.sideEffects || !c.input.isKnown()
	case !hasLongOption(options, "--version") && !hasLongOption(options, "--help"):
		p.unreadable = true // It reads its commands from a pipe.
	}
}

func (p *lineParser) unwrapFind(c *command) {
	files := foundFiles(c)
	// A variable could hold an -exec.
	p.sideEffects = p.sideEffects || !literal(strings.Join(texts(c.words), "")).isKnown()
	for i := 1; i < len(c.words) && !p.pastLimits(); i++ {
		if !slices.Contains(findRunActions, c.words[i].text) {
			continue
		}
		start := i + 1
		for i = start; i < len(c.words) && c.words[i].text != ";" && (c.words[i].text != "+" || c.words[i-1].text != "{}"); {
			i++
		}
		if i > start {
			inner := &command{words: p.count(withFiles(c.words[start:i], files, false))}
			c.runs, c.runsAt = append(c.runs, p.add(inner)), start
		}
	}
	p.unreadable = p.unreadable || p.pastLimits()
}

// isSystemProgram reports whether c runs the system's program of that name, with no variables set, rather than a file
// in the project.
func isSystemProgram(c *command) bool {
	dir, _ := path.Split(c.words[0].text)
	return len(c.assignments) == 0 && slices.Contains([]string{"", "/bin/", "/usr/bin/"}, dir)
}

// hasShortOption reports whether a letter is among the options, alone or in a group such as -rf.
func hasShortOption(args []word, letter rune) bool {
	return slices.ContainsFunc(args, func(w word) bool {
		return w.isOption() && w.text[1] != '-' && strings.ContainsRune(w.text[1:], letter)
	})
}

func hasLongOption(args []word, option string) bool {
	return slices.ContainsFunc(args, func(w word) bool {
		name, _, _ := strings.Cut(w.text, "=")
		return matchGlob(option, name) || matchGlob(option, w.text)
	})
}
