package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

// Some settings need something of a runner. They are compared with what the bot's runners offer when a person sets them,
// so that a mistake shows then and not at night. A bot that has no runner yet passes, and its runner checks them again.

const maxVariables = 100

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,199}$`)
	modelName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@+\[\]-]{0,199}$`)
)

// CheckVariables refuses a list that cannot be the names of environment variables. Its error never quotes a value.
func CheckVariables(names []string) error {
	if len(names) > maxVariables {
		return fault.Limit("variables", "may hold at most %d names", maxVariables)
	}
	if slices.ContainsFunc(names, func(name string) bool { return !variableName.MatchString(name) }) {
		return fault.Invalid("variables", "must have only names, such as NPM_TOKEN; a value is set where the runner runs")
	}
	return nil
}

func checkModel(model string) error {
	if model != "" && !modelName.MatchString(model) {
		return fault.Invalid("model", "%.100q is not a model's name; give the one that the agent uses, such as opus", model)
	}
	return nil
}

// checkOffered refuses those of the task's settings that differ from earlier ones, and that its bot cannot honour.
func (c *Change) checkOffered(before Settings) error {
	t := c.task
	if t.BotID != before.BotID || t.Project != before.Project {
		before = Settings{}
	}
	hasModel, hasCondition := t.Model != "" && t.Model != before.Model, t.Condition != "" && t.Condition != before.Condition
	variables := slices.DeleteFunc(slices.Clone(t.Variables), func(name string) bool { return slices.Contains(before.Variables, name) })
	if !hasModel && !hasCondition && len(variables) == 0 {
		return nil
	}
	runners, isWebhook := c.currentRunners(t.BotID), read(c, Bots, t.BotID).Kind == WebhookBot
	if len(runners) == 0 && !isWebhook {
		return nil
	}
	var offeredVariables, conditions []string
	for _, r := range runners {
		offeredVariables = append(offeredVariables, r.Variables...)
		for _, folder := range r.Folders {
			if project := cmp.Or(t.Project, t.BoundProject); project == "" || project == folder.Project {
				conditions = append(conditions, folder.Conditions...)
			}
		}
	}
	missing := slices.IndexFunc(variables, func(name string) bool { return !slices.Contains(offeredVariables, name) })
	switch {
	case hasModel && !slices.ContainsFunc(runners, func(r *Runner) bool { return r.ChoosesModel }):
		return fault.Invalid("model", "cannot be chosen for this bot; that takes a runner with Claude Code or an ACP agent")
	case missing >= 0:
		return fault.Invalid("variables", "no runner of this bot offers %s; start one with --offer-env %[1]s", variables[missing])
	case hasCondition && len(conditions) == 0:
		return fault.Invalid("condition", "needs a runner that offers this task's project, and this bot has none that runs conditions")
	case hasCondition && !slices.Contains(conditions, t.Condition):
		slices.Sort(conditions)
		return fault.Invalid("condition", `the project has no condition %q, only: %s. Add it under "conditions:" in errand.yaml, which a runner notices within 20 seconds`,
			t.Condition, strings.Join(slices.Compact(conditions), ", "))
	}
	return nil
}
