package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
)

const (
	maxParameters    = 50
	maxArgumentBytes = 64 << 10
	// maxFilledBytes bounds what values add to all of a session's prompts together.
	maxFilledBytes = 1 << 20
)

const parameterPattern = `[A-Za-z_][A-Za-z0-9_-]{0,63}`

var (
	parameterName = regexp.MustCompile(`^` + parameterPattern + `$`)
	placeholder   = regexp.MustCompile(`\{\{ *(` + parameterPattern + `) *\}\}`)
)

// Parameter is a name that a task's prompts use as {{name}}. It is stored, so a JSON name never changes.
type Parameter struct {
	Name string `json:"name"`
	// Default is nil if each start must give a value.
	Default *string `json:"default,omitempty"`
}

// Argument is a parameter's value for one session. It is stored, so a JSON name never changes.
type Argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func checkParameters(parameters []Parameter) error {
	if len(parameters) > maxParameters {
		return fault.Limit("parameters", "may hold at most %d", maxParameters)
	}
	for i, p := range parameters {
		switch {
		case !parameterName.MatchString(p.Name):
			return fault.Invalid("parameters", "%.100q cannot be a parameter's name; use up to 64 letters, digits, _ and -, and begin with a letter", p.Name)
		case slices.ContainsFunc(parameters[:i], func(other Parameter) bool { return other.Name == p.Name }):
			return fault.Invalid("parameters", "names %q twice; give each parameter once", p.Name)
		}
		if err := checkArgument("parameters", Argument{p.Name, text.Of(p.Default)}); err != nil {
			return err
		}
	}
	return nil
}

func checkArgument(field string, a Argument) error {
	if len(a.Value) > maxArgumentBytes {
		return fault.Limit(field, "the value of %q may have at most 64 KiB; have the agent read longer text from a file", a.Name)
	}
	return text.CheckBody(field, a.Value)
}

// requireDefaults refuses a task that starts by itself, and has a parameter to which nobody could then give a value.
func (t *Task) requireDefaults() error {
	if i := slices.IndexFunc(t.Parameters, func(p Parameter) bool { return p.Default == nil }); i >= 0 && (t.Schedule != nil || t.TriggerID != "") {
		return fault.Invalid("parameters", "%q has no default, which a task with a schedule or a trigger needs; give it a value", t.Parameters[i].Name)
	}
	return nil
}

// checkPlaceholders refuses a new task whose parameters are not exactly those that its prompts use. A task without parameters may have any text.
func checkPlaceholders(parameters []Parameter, prompts []string) error {
	if len(parameters) == 0 {
		return nil
	}
	unused := map[string]bool{}
	for _, p := range parameters {
		unused[p.Name] = true
	}
	for _, prompt := range prompts {
		for _, match := range placeholder.FindAllStringSubmatch(prompt, -1) {
			if _, isDeclared := unused[match[1]]; !isDeclared {
				return errUndeclared(match[1])
			}
			unused[match[1]] = false
		}
	}
	if i := slices.IndexFunc(parameters, func(p Parameter) bool { return unused[p.Name] }); i >= 0 {
		return fault.Invalid("parameters", "no prompt uses %q; write {{%[1]s}} where its value goes, or leave it out", parameters[i].Name)
	}
	return nil
}

func errUndeclared(name string) error {
	return fault.Invalid("parameters", "a prompt has {{%s}}, which is not a parameter; add it, with the value {{%[1]s}} if it is meant as text", name)
}

// resolveArguments returns a value for each parameter: the given one, or else its default.
func resolveArguments(parameters []Parameter, given []Argument) (resolved []Argument, err error) {
	names, values := make([]string, len(parameters)), map[string]*string{}
	for i, p := range parameters {
		names[i] = p.Name
	}
	for _, a := range given {
		switch {
		case len(names) == 0:
			return nil, fault.Invalid("arguments", "this task has no parameters; leave out %.100q", a.Name)
		case !slices.Contains(names, a.Name):
			return nil, fault.Invalid("arguments", "this task has no parameter %.100q; its parameters are: %s", a.Name, strings.Join(names, ", "))
		case values[a.Name] != nil:
			return nil, fault.Invalid("arguments", "names %q twice; give each parameter one value", a.Name)
		}
		if err := checkArgument("arguments", a); err != nil {
			return nil, err
		}
		values[a.Name] = &a.Value
	}
	for _, p := range parameters {
		value := cmp.Or(values[p.Name], p.Default)
		if value == nil {
			return nil, fault.Invalid("arguments", "the parameter %q has no default; give it a value", p.Name)
		}
		resolved = append(resolved, Argument{p.Name, *value})
	}
	return resolved, nil
}

// fillPrompts puts values in the place of their placeholders. It does so in one pass, so a value is never read as a placeholder.
func fillPrompts(prompts []string, arguments []Argument) (filled []string, err error) {
	if len(arguments) == 0 {
		return prompts, nil
	}
	room := maxFilledBytes
	for _, prompt := range prompts {
		prompt = placeholder.ReplaceAllStringFunc(prompt, func(match string) string {
			name := strings.Trim(match, "{ }")
			i := slices.IndexFunc(arguments, func(a Argument) bool { return a.Name == name })
			if i < 0 {
				err = fault.First(err, errUndeclared(name))
			} else if room -= len(arguments[i].Value); room < 0 {
				err = fault.First(err, fault.Limit("arguments", "would add more than 1 MiB to the prompts; shorten the values"))
			} else {
				return arguments[i].Value
			}
			return ""
		})
		if err == nil && checkPrompt("", prompt) != nil {
			err = fault.Invalid("arguments", "would make a prompt empty, or longer than 1 MiB; give other values")
		}
		if err != nil {
			return nil, err
		}
		filled = append(filled, prompt)
	}
	return filled, nil
}

// argumentsForRestart returns the given values or, if none is given, those of the session that ran last.
func (c *Change) argumentsForRestart(last *Session, given []Argument) []Argument {
	if len(given) > 0 {
		return given
	}
	return slices.DeleteFunc(slices.Clone(last.Arguments), func(a Argument) bool {
		return !slices.ContainsFunc(c.task.Parameters, func(p Parameter) bool { return p.Name == a.Name })
	})
}

// fillParameters records a new session's values, and returns its task's prompts with them.
func (s *Session) fillParameters(parameters []Parameter, given []Argument, template []string) (prompts []string, err error) {
	if s.Arguments, err = resolveArguments(parameters, given); err != nil {
		return nil, err
	}
	return fillPrompts(template, s.Arguments)
}
