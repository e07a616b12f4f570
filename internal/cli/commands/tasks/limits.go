package tasks

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// addTaskLimits adds the flags that limit a task's time, attempts and spending, and that choose its checks. The help
// shows defaults only if isNew.
func addTaskLimits(cmd *cobra.Command, isNew bool) {
	byDefault := func(value string) string { return map[bool]string{true: " (default " + value + ")"}[isNew] }
	cmdutil.DurationFlag(cmd, "timeout", 0, "how long it may work, such as 30m"+byDefault("24h"))
	cmdutil.NumberFlag(cmd, "max-attempts", 0, "how many attempts a prompt gets if its failure may pass, such as a lost runner"+byDefault("3"))
	cmd.Flags().String("token-budget", "", "the `tokens` that a session may use before it asks to go on: 200k, 1.5m or none"+byDefault("none"))
	cmd.Flags().String("max-cost", "", "the US `dollars` that a session may cost before it asks to go on: 5, 2.50 or none"+byDefault("none"))
	cmd.Flags().StringSlice("checks", nil, "the `names` of the checks to run after each prompt, or none, or all"+byDefault("all"))
	cmdutil.NumberFlag(cmd, "fix-attempts", 0, "how many times a failed check goes back to the agent"+byDefault("2"))
	cmd.Flags().String("on-fail", "", "the `action` when a check still fails: hold the queue, or undo the prompt and go on"+byDefault("hold"))
	cmdutil.CompleteEnum(cmd, "on-fail", onFailActions)
	cmd.Flags().String("unanswered", "", "the `wait` after which a question is declined and the agent goes on: 15m or none"+byDefault("none"))
}

// taskLimits are the values of the limit flags. A field is empty if its flag is not set, or is set to no limit.
type taskLimits struct {
	timeoutSeconds, maxAttempts, fixAttempts, unansweredSeconds *int
	tokenBudget                                                 *int64
	maxCostUSD                                                  *float64
	// checks is nil for all of the project's checks, and an empty list for none.
	checks []string
	onFail client.CheckFailureAction
}

// onFailActions are the values of --on-fail.
var onFailActions = []client.CheckFailureAction{client.CheckFailureActionHold, client.CheckFailureActionUndo}

func limitsFromFlags(cmd *cobra.Command) (limits taskLimits, err error) {
	timeout, _ := cmd.Flags().GetDuration("timeout")
	attempts, _ := cmd.Flags().GetInt("max-attempts")
	fixes, _ := cmd.Flags().GetInt("fix-attempts")
	whole, err := wholeSeconds("timeout", timeout)
	if err != nil {
		return limits, err
	}
	limits.timeoutSeconds, limits.maxAttempts = cmdutil.IfSet(cmd, "timeout", whole), cmdutil.IfSet(cmd, "max-attempts", attempts)
	limits.fixAttempts = cmdutil.IfSet(cmd, "fix-attempts", fixes)
	if limits.tokenBudget, err = cmdutil.TokenLimit(cmd, "token-budget"); err != nil {
		return limits, err
	}
	if limits.maxCostUSD, err = cmdutil.MaxCost(cmd); err != nil {
		return limits, err
	}
	if limits.checks, err = checksFromFlag(cmd); err != nil {
		return limits, err
	}
	if cmd.Flags().Changed("on-fail") {
		if limits.onFail, err = cmdutil.ParseEnum("on-fail", cmdutil.FlagValue(cmd, "on-fail"), onFailActions); err != nil {
			return limits, err
		}
	}
	limits.unansweredSeconds, err = parseUnanswered(cmdutil.FlagValue(cmd, "unanswered"))
	return limits, err
}

// addTo puts the limits whose flags are set into an edit's changes.
func (l *taskLimits) addTo(cmd *cobra.Command, changes client.TaskChanges) {
	addChanged(cmd, changes, []flagField{
		{"timeout", "timeoutSeconds", l.timeoutSeconds},
		{"max-attempts", "maxAttempts", l.maxAttempts},
		{"token-budget", "tokenBudget", l.tokenBudget},
		{"max-cost", "maxCostUsd", l.maxCostUSD},
		{"checks", "checks", l.checks},
		{"fix-attempts", "fixAttempts", l.fixAttempts},
		{"on-fail", "onCheckFailure", l.onFail},
		{"unanswered", "unansweredSeconds", l.unansweredSeconds},
	})
}

// checksFromFlag returns the names in --checks: nil for all, and an empty list for none.
func checksFromFlag(cmd *cobra.Command) (names []string, err error) {
	if !cmd.Flags().Changed("checks") {
		return nil, nil
	}
	given, _ := cmd.Flags().GetStringSlice("checks")
	for _, name := range given {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	keyword := slices.IndexFunc(names, func(name string) bool { return cmdutil.IsNone(name) || strings.EqualFold(name, "all") })
	switch {
	case len(names) == 0:
		return nil, cmdutil.UsageErrorf("--checks is empty; pass names such as test,lint, or none, or all")
	case keyword < 0:
		return names, nil
	case len(names) > 1:
		return nil, cmdutil.UsageErrorf("--checks: %s cannot go with other names", names[keyword])
	case cmdutil.IsNone(names[0]):
		return []string{}, nil
	}
	return nil, nil
}

// parseUnanswered returns the seconds in --unanswered, or nil for no limit.
func parseUnanswered(value string) (*int, error) {
	if plain := strings.ToLower(strings.TrimSpace(value)); plain == "" || plain == "none" || plain == "never" {
		return nil, nil
	}
	wait, err := typed.Duration(value)
	if err != nil {
		return nil, cmdutil.UsageErrorf("--unanswered: %w", err)
	}
	if wait <= 0 {
		return nil, cmdutil.UsageErrorf("--unanswered: %q is not a wait such as 15m; to let questions wait for good, pass none", value)
	}
	seconds, err := wholeSeconds("unanswered", wait)
	return &seconds, err
}

// limitRows returns the label and value rows for a task's limits. A row has no value if there is no limit.
func limitRows(task *client.Task) [][]string {
	var budget, cost, unanswered string
	if task.TokenBudget != nil {
		budget = humanize.Comma(*task.TokenBudget) + " tokens for each session"
	}
	if task.MaxCostUsd != nil {
		cost = term.FormatDollars(*task.MaxCostUsd) + " for each session"
		if e := task.CurrentExecution; e != nil && e.Status.Finished() && e.Usage.CostUsd == nil && e.Reverts == nil && e.Landing == nil && !e.IsChecksOnly {
			cost += ", but the agent reported no cost to count"
		}
	}
	if task.UnansweredSeconds != nil {
		unanswered = "a question is declined after " + term.FormatSeconds(*task.UnansweredSeconds)
	}
	checks, fixes := "all of its project's", "at most "+strconv.Itoa(task.FixAttempts)+" for each prompt"
	onFail := "hold the queue"
	if task.OnCheckFailure == client.CheckFailureActionUndo {
		onFail = "undo the prompt, and go on"
	}
	if len(task.Checks) > 0 {
		checks = strings.Join(task.Checks, ", ")
	} else if task.Checks != nil {
		checks, fixes, onFail = "none", "", ""
	}
	return [][]string{
		{"Timeout", term.FormatSeconds(task.TimeoutSeconds)},
		{"Attempts", "at most " + strconv.Itoa(task.MaxAttempts) + " for each prompt"},
		{"Budget", budget},
		{"Max cost", cost},
		{"Checks", checks},
		{"Fix attempts", fixes},
		{"On fail", onFail},
		{"Unanswered", unanswered},
	}
}

// wholeSeconds turns a flag's duration into the API's whole seconds.
func wholeSeconds(flag string, d time.Duration) (int, error) {
	if d%time.Second != 0 {
		return 0, cmdutil.UsageErrorf("--%s: %s is not a whole number of seconds", flag, d)
	}
	return int(d / time.Second), nil
}
