package tasks

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/commands/reporting"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// addRunFlags adds the flags that say how each run of a task goes: whether it starts, with what, and who helps and judges it.
func addRunFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("model", "", "the `model`, by the agent's name for it; only for Claude Code and ACP agents")
	flags.StringArray("param", nil, "a parameter that the prompts use as {{NAME}}: `NAME=VALUE`, or NAME alone if each start must give it; repeatable")
	flags.StringArray("env", nil, "the `name` of a variable that the runner offers with --offer-env, and that this task needs; repeatable")
	flags.String("if", "", "the `condition` for scheduled and triggered runs: changed, or a name from errand.yaml")
	cmdutil.NumberFlag(cmd, "children", 0, "how many child tasks the agent may create")
	flags.String("review-by", "", "another `bot`, which must approve the work before it lands by itself")
	cmdutil.ScopeVariables(flags, "task", "model", "param", "env", "if", "children", "review-by")
}

// runSettings are the values of those flags. A pointer is nil if its flag is not set, or is set to none.
type runSettings struct {
	model, condition, reviewerID *string
	parameters                   []client.ParameterInput
	variables                    []string
	maxChildren                  int
}

func runSettingsFromFlags(cmd *cobra.Command, api *client.Client) (s runSettings, err error) {
	var reviewer *string
	for flag, setting := range map[string]**string{"model": &s.model, "if": &s.condition, "review-by": &reviewer} {
		switch value := strings.TrimSpace(cmdutil.FlagValue(cmd, flag)); {
		case value == "" && cmd.Flags().Changed(flag): // most often an unset variable in a script
			return s, cmdutil.UsageErrorf("--%s is empty; give a name, or none", flag)
		case !cmdutil.IsNone(value):
			*setting = text.OrNil(value)
		}
	}
	if reviewer != nil {
		botID, err := lookup.FindBot(cmd.Context(), api, *reviewer)
		if err != nil {
			return s, cmdutil.UsageErrorf("--review-by: %w", err)
		}
		s.reviewerID = &botID
	}
	s.maxChildren, _ = cmd.Flags().GetInt("children")
	variables, _ := cmd.Flags().GetStringArray("env")
	if slices.ContainsFunc(variables, func(typed string) bool { return strings.Contains(typed, "=") }) {
		return s, cmdutil.UsageErrorf("--env takes only a name, so that no value reaches the server; give the value to the runner, with --offer-env")
	}
	s.variables, s.parameters = slices.DeleteFunc(splitList(strings.Join(variables, " ")), cmdutil.IsNone), parametersFromFlags(cmd)
	return s, nil
}

func parametersFromFlags(cmd *cobra.Command) (parameters []client.ParameterInput) {
	typed, _ := cmd.Flags().GetStringArray("param")
	for _, entry := range slices.DeleteFunc(typed, cmdutil.IsNone) {
		name, value, hasValue := strings.Cut(entry, "=")
		parameter := client.ParameterInput{Name: strings.TrimSpace(name)}
		if hasValue {
			parameter.Default = &value
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

// addTo puts the settings whose flags are set into an edit's changes.
func (s *runSettings) addTo(cmd *cobra.Command, changes client.TaskChanges) {
	addChanged(cmd, changes, []flagField{
		{"model", "model", s.model}, {"param", "parameters", s.parameters}, {"env", "variables", s.variables},
		{"if", "condition", s.condition}, {"children", "maxChildren", s.maxChildren}, {"review-by", "reviewerId", s.reviewerID},
	})
}

// addArgumentFlag adds --param to a command that starts a task.
func addArgumentFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringArray("param", nil, "a value for one of its parameters, as `NAME=VALUE`; repeatable"+usage)
	cmdutil.ScopeVariables(cmd.Flags(), "start", "param")
}

func argumentsFromFlags(cmd *cobra.Command) (arguments []client.ArgumentInput, err error) {
	for _, p := range parametersFromFlags(cmd) {
		if p.Default == nil {
			return nil, cmdutil.UsageErrorf("--param %[1]s has no value; write --param %[1]s=VALUE", p.Name)
		}
		arguments = append(arguments, client.ArgumentInput{Name: p.Name, Value: *p.Default})
	}
	return arguments, nil
}

// childFlags are the flags of "errand run" that an agent may pass. A child's other settings are its parent's.
var childFlags = []string{"title", "then", "after", "model", "children", "key", "detach", "json", "url", "token"}

// createChild is "errand run" for an agent.
func (f *taskFlags) createChild(cmd *cobra.Command, title string, prompts []string) error {
	var refused []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if cmdutil.OnCommandLine(cmd, flag.Name) && !slices.Contains(childFlags, flag.Name) {
			refused = append(refused, "--"+flag.Name)
		}
	})
	if len(refused) > 0 {
		return cmdutil.UsageErrorf("a child task has its parent's bot, project, checks and limits; leave out %s", strings.Join(refused, " and "))
	}
	after, _ := cmd.Flags().GetStringArray("after")
	maxChildren, _ := cmd.Flags().GetInt("children")
	return reporting.CreateChild(cmd, client.CreateChildTaskInput{
		Title: title, Instructions: prompts[0], InitialPretasks: prompts[1:], After: splitList(strings.Join(after, " ")),
		Model: text.OrNil(cmdutil.FlagValue(cmd, "model")), MaxChildren: maxChildren, IdempotencyKey: new(cmp.Or(f.key, client.NewKey())),
	})
}

// runRows returns the label and value rows for those settings, and for what has come of them. A row has no value if it does not apply.
func runRows(task *client.Task, session *client.SessionFamily) [][]string {
	var parameters []string
	for _, p := range task.Parameters {
		if p.Default == nil {
			parameters = append(parameters, p.Name)
		} else {
			parameters = append(parameters, p.Name+"="+term.Shorten(*p.Default, 40))
		}
	}
	rows := [][]string{
		{"Model", text.Of(task.Model)}, {"Parameters", strings.Join(parameters, ", ")}, {"Variables", strings.Join(task.Variables, ", ")},
		{"Only if", text.Of(task.Condition)}, {"Skipped", view.DescribeSkippedRuns(task.SkippedRuns)},
	}
	if task.Parent != nil {
		rows = append(rows, []string{map[bool]string{true: "Reviews", false: "Child of"}[task.IsReview], task.Parent.Id + "  " + term.Shorten(task.Parent.Title, 50)})
	}
	if task.MaxChildren > 0 {
		rows = append(rows, []string{"Children", "up to " + strconv.Itoa(task.MaxChildren)})
	}
	if task.Reviewer != nil {
		rows = append(rows, []string{"Review by", task.Reviewer.Name})
	}
	if session == nil {
		return rows
	}
	for _, child := range session.Children {
		rows = append(rows, []string{"Child", view.DescribeChild(child)})
	}
	if opinion := session.SecondOpinion; opinion != nil {
		rows = append(rows, []string{"Review", term.EnumText(opinion.Status)})
	}
	return rows
}
