package rule

import (
	"slices"
	"strings"
)

// maxSuggestions is the maximum number of rules that a person is asked to review at once.
const maxSuggestions = 5

// Suggest returns narrow allow rules that together cover s. It returns none if only a broad rule would.
func Suggest(s Subject) []Rule {
	var wanted []Rule
	if s.Command != "" {
		wanted = suggestCommands(parseLine(s.Command).commands)
	}
	if host, err := HostPattern(s.Host); err == nil {
		wanted = append(wanted, Rule{Kind: Host, Pattern: host})
	}
	if s.Command == "" && s.Host == "" {
		wanted = []Rule{{Kind: Tool, Pattern: s.Tool}}
	}
	var rules []Rule
	for _, r := range wanted {
		pattern, err := Normalize(r.Kind, r.Pattern)
		if err != nil || strings.Contains(r.Pattern, "*") { // In a rule, the * would match much more.
			return nil
		}
		if r = (Rule{Effect: Allow, Kind: r.Kind, Pattern: pattern}); !slices.Contains(rules, r) {
			rules = append(rules, r)
		}
		if len(rules) > maxSuggestions {
			return nil
		}
	}
	if Decide(rules, s).Effect != Allow {
		return nil
	}
	return rules
}

func suggestCommands(commands []*command) (rules []Rule) {
	for _, c := range commands {
		if c.transparent {
			rules = append(rules, suggestCommands(c.runs)...)
		} else if words := c.identifyingWords(); len(words) > 0 {
			pattern := commandPattern{assignments: texts(c.assignments), words: texts(words)}
			rules = append(rules, Rule{Kind: Command, Pattern: pattern.String()})
		}
	}
	return rules
}

// identifyingWords returns the words for a suggested rule. These are the words before c's options, such as "npm test",
// if they identify what c does. Otherwise they are all of c's words, or nil if even those do not identify it.
func (c *command) identifyingWords() []word {
	end := slices.IndexFunc(c.words, func(w word) bool { return w.isOption() || !w.isKnown() || w.isGlob() })
	deletes := len(c.deletes()) > 0 || len(gitArguments(c, "clean")) > 0 || stashesIgnoredFiles(c)
	switch {
	case end >= 2 && len(c.runs) == 0 && !deletes && c.program() != "find":
		return c.words[:end]
	case c.input != nil:
		return nil // As in python <<EOF, the input may be the program.
	case slices.ContainsFunc(c.words, func(w word) bool { return !w.isKnown() }):
		return nil
	}
	return c.words
}
