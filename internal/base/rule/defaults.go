package rule

import (
	"slices"
	"strings"
)

// builtIn is a rule that asks before a command deletes files that are in no snapshot. The matches function decides, and
// pattern is only an example to show to people.
type builtIn struct {
	id      string
	pattern string
	danger  string
	matches func(*command) bool
}

// The ids are stored with the questions that these rules ask, so they never change.
var builtIns = []builtIn{
	{
		"rule_00000000000000000000000001", "git clean -x", "deletes ignored files, which no snapshot holds",
		func(c *command) bool { return strings.ContainsAny(gitCleanOptions(c), "xX") },
	},
	{
		"rule_00000000000000000000000002", "git clean -ff", "deletes nested repositories, which no snapshot holds",
		func(c *command) bool { return strings.Count(gitCleanOptions(c), "f") >= 2 },
	},
	{
		"rule_00000000000000000000000003", "git stash --all", "moves ignored files into a stash, and dropping that loses them",
		stashesIgnoredFiles,
	},
	{"rule_00000000000000000000000004", "rm .git", "deletes a repository's history", deletesRepository},
}

func (b builtIn) rule() Rule { return Rule{ID: b.id, Effect: Ask, Kind: Command, Pattern: b.pattern} }

// Defaults returns the built-in rules. Decide applies them whether or not it is given them.
func Defaults() []Rule {
	rules := make([]Rule, len(builtIns))
	for i, b := range builtIns {
		rules[i] = b.rule()
	}
	return rules
}

// IsBuiltIn reports whether r is one of Defaults.
func (r Rule) IsBuiltIn() bool {
	return slices.ContainsFunc(builtIns, func(b builtIn) bool { return b.id == r.ID })
}

// gitArguments returns the arguments of a git subcommand, up to any "--". It returns none if c is another command.
func gitArguments(c *command, subcommand string) []string {
	if c.program() != "git" {
		return nil
	}
	args := texts(c.words[gitOptions.skipOptions(c.words):])
	if len(args) == 0 || args[0] != subcommand {
		return nil
	}
	return args[1:slices.Index(append(args, "--"), "--")]
}

// gitCleanOptions returns the letters of the options of a git clean. It returns none for a dry run.
func gitCleanOptions(c *command) string {
	var letters strings.Builder
	dryRun := false
	args := gitArguments(c, "clean")
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case abbreviates(arg, "--dry-run"):
			dryRun = true
		case abbreviates(arg, "--no-dry-run"):
			dryRun = false
		case abbreviates(arg, "--force"):
			letters.WriteByte('f')
		case abbreviates(arg, "--exclude"):
			i++
		case strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--"):
			group, excluded, excludes := strings.Cut(arg[1:], "e")
			if excludes && excluded == "" {
				i++
			}
			letters.WriteString(group)
			dryRun = dryRun || strings.Contains(group, "n")
		}
	}
	if dryRun {
		return ""
	}
	return letters.String()
}

func stashesIgnoredFiles(c *command) bool {
	args := gitArguments(c, "stash")
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") && args[0] != "push" && args[0] != "save" {
		return false
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		group, _, _ := strings.Cut(arg, "m") // The rest is a message.
		return abbreviates(arg, "--all") || shortOptions.MatchString(group) && strings.Contains(group, "a")
	})
}

// abbreviates reports whether git would accept arg as an abbreviation of a long option.
func abbreviates(arg, option string) bool { return len(arg) > 2 && strings.HasPrefix(option, arg) }
