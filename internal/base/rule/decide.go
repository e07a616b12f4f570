package rule

import (
	"fmt"
	"slices"
	"strings"
)

// Decision is what the rules say about a subject. The zero Decision means that no rule applies.
type Decision struct {
	Effect Effect
	// Rule is the rule that decided, or the first of them if several cover a line together. If it is unclear whether the
	// line breaks a deny rule, Rule is that deny rule and Effect is Ask.
	Rule *Rule
	// Reason is a sentence for people and for the model.
	Reason string
}

// Decide applies the deny rules, then the ask rules, then the allow rules, and last the built-in rules, which an allow
// rule therefore overrides. It makes no difference whether rules holds the built-in ones.
func Decide(rules []Rule, s Subject) Decision {
	d := decider{subject: s, line: parseLine(s.Command)}
	for _, r := range rules {
		d.addRule(r)
	}
	for _, step := range []func() Decision{d.deny, d.ask, d.askIfUnsure, d.allow, d.askByDefault} {
		if decision := step(); decision.Effect != "" {
			return decision
		}
	}
	return Decision{}
}

type decider struct {
	subject Subject
	line    *line
	rules   []parsedRule
}

type parsedRule struct {
	Rule
	command commandPattern // set for a command rule
}

func (d *decider) addRule(r Rule) {
	parsed := parsedRule{Rule: r}
	if r.Kind == Command {
		if d.subject.Command == "" || r.IsBuiltIn() {
			return
		}
		var err error
		if parsed.command, err = parseCommandPattern(r.Pattern); err != nil {
			return
		}
	}
	d.rules = append(d.rules, parsed)
}

func (d *decider) find(matches func(parsedRule) bool) *Rule {
	if i := slices.IndexFunc(d.rules, matches); i >= 0 {
		return &d.rules[i].Rule
	}
	return nil
}

// matches reports whether r matches any part of the subject.
func (d *decider) matches(r parsedRule, guess bool) bool {
	switch r.Kind {
	case Tool:
		return matchTool(r.Pattern, d.subject.Tool)
	case Host:
		return d.subject.Host != "" && MatchHost(r.Pattern, d.subject.Host)
	case Command:
		return slices.ContainsFunc(d.line.all, func(c *command) bool { return r.command.resembles(c, guess) })
	}
	return false
}

func decision(effect Effect, r *Rule, format string) Decision {
	if r == nil {
		return Decision{}
	}
	return Decision{Effect: effect, Rule: r, Reason: fmt.Sprintf(format, r)}
}

func (d *decider) deny() Decision {
	r := d.find(func(r parsedRule) bool { return r.Effect == Deny && d.matches(r, false) })
	return decision(Deny, r, "Denied by the rule: %s. Do not try another way to do the same; go on without it, and say so.")
}

func (d *decider) ask() Decision {
	r := d.find(func(r parsedRule) bool { return r.Effect == Ask && d.matches(r, false) })
	return decision(Ask, r, "A person must approve this, because of the rule: %s.")
}

func (d *decider) askIfUnsure() Decision {
	r := d.find(func(r parsedRule) bool {
		return r.Effect != Allow && r.Kind == Command && (d.line.unreadable || d.matches(r, true))
	})
	return decision(Ask, r, "A person must approve this, because its text does not show all that it runs, and there is the rule: %s.")
}

func (d *decider) allow() Decision {
	allowing := func(kind Kind) *Rule {
		return d.find(func(r parsedRule) bool { return r.Effect == Allow && r.Kind == kind && d.matches(r, false) })
	}
	const format = "Allowed by the rule: %s."
	if r := allowing(Tool); r != nil {
		return decision(Allow, r, format)
	}
	if d.subject.Command == "" {
		return decision(Allow, allowing(Host), format)
	}
	if d.line.unreadable || d.line.sideEffects || d.subject.Host != "" && allowing(Host) == nil {
		return Decision{}
	}
	used := d.coverAll(d.line.commands)
	var names []string
	for _, r := range used {
		if !slices.Contains(names, r.String()) {
			names = append(names, r.String())
		}
	}
	switch len(names) {
	case 0:
		return Decision{}
	case 1:
		return decision(Allow, used[0], format)
	}
	return Decision{Effect: Allow, Rule: used[0], Reason: "Allowed by the rules: " + strings.Join(names, ", ") + "."}
}

// coverAll returns the allow rules that cover the commands, or none unless every one is covered.
func (d *decider) coverAll(commands []*command) (used []*Rule) {
	for _, c := range commands {
		rules := d.cover(c)
		if len(rules) == 0 {
			return nil
		}
		used = append(used, rules...)
	}
	return used
}

// cover returns the allow rules that cover c and the commands that c runs. A rule for find or sudo therefore does not
// cover the command that they run, unless the rule names that command too.
func (d *decider) cover(c *command) []*Rule {
	covers := func(r parsedRule) bool { return r.Effect == Allow && r.Kind == Command && r.command.covers(c) }
	if r := d.find(func(r parsedRule) bool { return covers(r) && (len(c.runs) == 0 || len(r.command.words) > c.runsAt) }); r != nil {
		return []*Rule{r}
	}
	inner := d.coverAll(c.runs)
	if len(inner) == 0 || c.transparent {
		return inner
	}
	if r := d.find(covers); r != nil {
		return append(inner, r)
	}
	return nil
}

func (d *decider) askByDefault() Decision { return d.askByDefaultAbout(d.line.commands) }

// askByDefaultAbout applies the built-in rules to commands. It skips a command that an allow rule covers, even if the
// rest of its line is not covered.
func (d *decider) askByDefaultAbout(commands []*command) Decision {
	for _, c := range commands {
		if len(d.cover(c)) > 0 {
			continue
		}
		for _, b := range builtIns {
			if b.matches(c) {
				return decision(Ask, new(b.rule()), "A person must approve this, because it "+b.danger+" (the built-in rule: %s).")
			}
		}
		if inner := d.askByDefaultAbout(c.runs); inner.Effect != "" {
			return inner
		}
	}
	return Decision{}
}
