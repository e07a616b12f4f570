package rule

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	plainWord    = regexp.MustCompile(`^[\pL\pN_*./:=@%+,~^-]+$`)
	shortOptions = regexp.MustCompile(`^-[A-Za-z]+$`)
)

// commandPattern is the start of a simple command. A * in a word stands for any text.
type commandPattern struct {
	assignments []string
	words       []string // never empty
}

func normalizeCommand(pattern string) (string, error) {
	if parts := toolWithArgument.FindStringSubmatch(pattern); parts != nil {
		if !strings.EqualFold(parts[1], "Bash") {
			return "", fmt.Errorf("%q is not a command; for every use of that tool, add a tool rule for %s", pattern, parts[1])
		}
		pattern = strings.TrimSuffix(strings.TrimSpace(parts[2]), ":*")
	}
	if start, ok := strings.CutSuffix(pattern, ":*"); ok {
		return "", fmt.Errorf("%q can mean two things; write %q for that command with any arguments, "+
			"or put the last word in single quotes for every word that starts so", pattern, start)
	}
	p, err := parseCommandPattern(pattern)
	if err != nil {
		return "", fmt.Errorf("%q %w", pattern, err)
	}
	return p.String(), nil
}

func parseCommandPattern(pattern string) (p commandPattern, err error) {
	var words []word
	for w, parseErr := range syntax.NewParser().WordsSeq(strings.NewReader(pattern)) {
		if parseErr != nil {
			return p, errors.New("is not one simple command; close its quotes, leave out ; & | < > ( ), and add a rule for each command")
		}
		expanded := expandWord(w)
		if len(expanded) != 1 || !expanded[0].isKnown() {
			return p, errors.New("holds a variable, a substitution or a list in braces; write the words out, with * for any text")
		}
		words = append(words, expanded[0])
	}
	for p.words = texts(words); len(p.words) > 0 && assignment.MatchString(p.words[0]); p.words = p.words[1:] {
		p.assignments = append(p.assignments, p.words[0])
	}
	for len(p.words) > 1 && p.words[len(p.words)-1] == "*" {
		p.words = p.words[:len(p.words)-1] // Any arguments may follow anyway.
	}
	if len(p.words) == 0 || !isProgramName(path.Base(p.words[0])) || p.words[0] == "" || hasQuotedCommand(p.words[0]) {
		return p, errors.New("does not start with a program's name; write the command without a prompt or quotes around it, as in: git push")
	}
	return p, nil
}

func isProgramName(name string) bool {
	return name == "[" || plainWord.MatchString(name) && name[0] != '-'
}

// hasQuotedCommand reports whether a program's name is really a whole command in quotes, such as "cat docs/a.md",
// rather than a path with a space in it, such as "/opt/My Tools/build".
func hasQuotedCommand(program string) bool {
	first, _, _ := strings.Cut(program, "/")
	return strings.Contains(first, " ")
}

// String returns the pattern with as few quotes as it needs.
func (p commandPattern) String() string {
	words := slices.Concat(p.assignments, p.words)
	for i, w := range words {
		if !plainWord.MatchString(w) || strings.HasSuffix(w, ":*") {
			if quoted, err := syntax.Quote(w, syntax.LangBash); err == nil {
				words[i] = quoted
			}
		}
	}
	return strings.Join(words, " ")
}

// covers reports whether c starts with exactly the pattern. This strict match is used for allow rules.
func (p commandPattern) covers(c *command) bool {
	return len(c.words) >= len(p.words) && slices.EqualFunc(p.words, c.words[:len(p.words)], coversWord) &&
		slices.EqualFunc(p.assignments, c.assignments, coversWord)
}

func coversWord(pattern string, w word) bool {
	// scripts/* does not cover scripts/../../bin/sh.
	leavesFolder := pattern != w.text && strings.Contains(pattern, "/") && strings.Contains(w.text+"/", "../")
	return w.isKnown() && matchGlob(pattern, w.text) && !leavesFolder
}

// resembles reports whether c is the pattern's command, however it is written. This loose match is used for deny and
// ask rules.
//
// The program may be in any folder. The pattern's options may appear anywhere, in any grouping. The pattern's first
// word that is not an option must be the subcommand, so that "git push" does not match "git stash push", and the
// remaining words must follow in order. If guess is set, a word with an unknown part, such as a variable, matches
// whatever it could expand to.
func (p commandPattern) resembles(c *command, guess bool) bool {
	if !resemblesProgram(p.words[0], c.words[0].text) {
		return false
	}
	for _, wanted := range p.assignments {
		if !slices.ContainsFunc(c.assignments, func(w word) bool { return matchGlob(wanted, w.text) }) {
			return false
		}
	}
	rest, isSubcommand := c.words[1:], true
	if c.program() == "git" && len(p.words) > 1 && !literal(p.words[1]).isOption() {
		rest = c.words[gitOptions.skipOptions(c.words):]
	}
	for _, wanted := range p.words[1:] {
		if literal(wanted).isOption() {
			if !hasOption(c.words[1:], wanted) {
				return false
			}
			continue
		}
		i := slices.IndexFunc(rest, func(w word) bool { return resemblesWord(wanted, w, guess) })
		if i < 0 || isSubcommand && !strings.Contains(wanted, "*") && !couldBeOptions(rest[:i]) {
			return false
		}
		rest, isSubcommand = rest[i+1:], false
	}
	return true
}

func resemblesProgram(pattern, program string) bool {
	if strings.Contains(pattern, "/") && strings.Contains(path.Base(pattern), "*") {
		return matchGlob(path.Join("*", pattern), path.Join("/.", program)) || matchGlob(path.Clean(pattern), path.Clean(program))
	}
	return matchGlob(programName(pattern), programName(program))
}

func resemblesWord(pattern string, w word, guess bool) bool {
	if matchGlob(pattern, w.text) || matchGlob(path.Clean(pattern), path.Clean(w.text)) {
		return true
	}
	return guess && !w.isKnown() && matchGlob(strings.ReplaceAll(w.text, unknown, "*"), pattern)
}

// couldBeOptions reports whether each word is an option, or follows an option and so could be its value. Some options
// start with +, as in cargo +nightly.
func couldBeOptions(words []word) bool {
	for i, w := range words {
		followsOption := i > 0 && words[i-1].isOption() && !strings.Contains(words[i-1].text, "=")
		if !w.isOption() && !followsOption && !strings.HasPrefix(w.text, "+") {
			return false
		}
	}
	return true
}

func hasOption(args []word, option string) bool {
	if hasLongOption(args, option) {
		return true
	}
	// A longer word is an option with one dash, such as find's -delete, and not a group of letters.
	isGroup := shortOptions.MatchString(option) && len(option) <= len("-fdx")
	return isGroup && !strings.ContainsFunc(option[1:], func(letter rune) bool { return !hasShortOption(args, letter) })
}
