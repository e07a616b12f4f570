// Package rule decides whether an agent may use a tool, run a command or reach a host. The server and the runner both
// use it, so that they agree.
//
// A command rule sees the text of a command line, not what the programs in it go on to do. It guards against mistakes;
// the sandbox is what confines an agent.
package rule

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Effect is what a rule does when it matches.
type Effect string

// The effects.
const (
	Allow Effect = "ALLOW"
	Ask   Effect = "ASK"
	Deny  Effect = "DENY"
)

// Kind is what a rule's pattern is compared with.
type Kind string

// The kinds.
const (
	Tool    Kind = "TOOL"
	Command Kind = "COMMAND"
	Host    Kind = "HOST"
)

// MaxPattern is the maximum size of a pattern in bytes.
const MaxPattern = 500

// Rule allows, asks about or denies whatever its pattern matches. The pattern is as Normalize returns it.
type Rule struct {
	ID      string
	Effect  Effect
	Kind    Kind
	Pattern string
}

// String returns the rule as people read it, such as: deny command "git push".
func (r Rule) String() string {
	return fmt.Sprintf("%s %s %q", strings.ToLower(string(r.Effect)), strings.ToLower(string(r.Kind)), r.Pattern)
}

// Subject is what an agent wants to do. Any part may be empty.
type Subject struct {
	Tool string
	// Command is a whole shell line, if the tool runs one.
	Command string
	// Host is "name:port".
	Host string
}

// Normalize returns a pattern in the form that is stored and compared. Its error says how to fix a bad pattern.
func Normalize(kind Kind, pattern string) (string, error) {
	normalize, ok := map[Kind]func(string) (string, error){Tool: normalizeTool, Command: normalizeCommand, Host: normalizeHost}[kind]
	if !ok {
		return "", fmt.Errorf("%.40q is not a kind of rule; use tool, command or host", kind)
	}
	name := strings.ToLower(string(kind))
	pattern = strings.TrimFunc(strings.ReplaceAll(pattern, "\u00a0", " "), func(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) })
	tooLong := fmt.Errorf("the %s is too long: a pattern may have at most %d bytes", name, MaxPattern)
	switch {
	case pattern == "":
		return "", fmt.Errorf("the %s is empty; give the %[1]s that the rule is about", name)
	case len(pattern) > MaxPattern:
		return "", tooLong
	case !utf8.ValidString(pattern) || strings.ContainsFunc(pattern, isInvisible):
		return "", fmt.Errorf("the %s holds a line break or an invisible character; type it again, one %[1]s for each rule", name)
	}
	pattern, err := normalize(pattern)
	if len(pattern) > MaxPattern {
		return "", tooLong
	}
	return pattern, err
}

func isInvisible(r rune) bool {
	return r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r))
}

// matchGlob reports whether s matches a pattern in which * stands for any text.
func matchGlob(pattern, s string) bool {
	first, rest, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return pattern == s
	}
	s, ok := strings.CutPrefix(s, first)
	for ok {
		part, after, more := strings.Cut(rest, "*")
		if !more {
			return strings.HasSuffix(s, part)
		}
		_, s, ok = strings.Cut(s, part)
		rest = after
	}
	return false
}
