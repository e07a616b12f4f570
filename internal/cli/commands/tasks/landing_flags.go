package tasks

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// landNone is the value of --land that leaves landing to a person.
const landNone client.LandMode = "NONE"

var landModes = append(slices.Clone(client.AllLandMode), landNone)

// addLandingFlags adds the flags that say where a task works and how its work lands. The help shows defaults only if isNew.
func addLandingFlags(cmd *cobra.Command, isNew bool) {
	ifNew := func(s string) string { return map[bool]string{true: s}[isNew] }
	flags := cmd.Flags()
	flags.Bool("worktree", false, cmdutil.WorktreeUsage+map[bool]string{false: "; --worktree=false turns it off"}[isNew])
	flags.String("base", "", "the `branch`, remote's branch or task that it starts from and lands on, or none; implies --worktree"+ifNew(" (default: the branch that is checked out)"))
	flags.String("land", "", "`how` it lands once its queue is done and its checks pass: merge, push, pr or none; implies --worktree"+ifNew(" (default none)"))
	cmdutil.CompleteEnum(cmd, "land", landModes)
	flags.Bool("squash", false, "with --land merge, merge the work as one commit")
	cmdutil.NumberFlag(cmd, "max-rounds", 0, "how many times the agent works on its reviewer's comments, and on a pull request's feedback"+ifNew(" (default 5)"))
}

// landingSettings are the values of the landing flags. A pointer is nil if its flag is not set, or is set to none.
type landingSettings struct {
	base             *string
	land             *client.LandMode
	maxRounds        *int
	squash, worktree bool
}

func landingFromFlags(cmd *cobra.Command, api *client.Client) (s landingSettings, err error) {
	flags := cmd.Flags()
	rounds, _ := flags.GetInt("max-rounds")
	s.maxRounds = cmdutil.IfSet(cmd, "max-rounds", rounds)
	s.squash, _ = flags.GetBool("squash")
	if base := strings.TrimSpace(cmdutil.FlagValue(cmd, "base")); base != "" && !cmdutil.IsNone(base) {
		if lookup.SessionArgument.MatchString(base) {
			if base, err = lookup.TaskIDFor(cmd.Context(), api, base); err != nil {
				return s, cmdutil.UsageErrorf("--base: %w", err)
			}
		}
		s.base = &base
	}
	if flags.Changed("land") {
		mode, err := cmdutil.ParseEnum("land", cmdutil.FlagValue(cmd, "land"), landModes)
		if err != nil {
			return s, err
		}
		if mode != landNone {
			s.land = &mode
		}
	}
	if !flags.Changed("worktree") {
		s.worktree = s.land != nil || s.base != nil
		return s, nil
	}
	// The server would turn the worktree on, against what was typed.
	switch s.worktree, _ = flags.GetBool("worktree"); {
	case !s.worktree && s.base != nil:
		return s, cmdutil.UsageErrorf("--base needs a worktree; leave out --worktree=false")
	case !s.worktree && s.land != nil && *s.land == client.LandModeMerge:
		return s, cmdutil.UsageErrorf("--land merge needs a worktree; leave out --worktree=false, or pass --land push or --land pr")
	}
	return s, nil
}

// addTo puts the settings whose flags are set into an edit's changes.
func (s *landingSettings) addTo(cmd *cobra.Command, changes client.TaskChanges) {
	addChanged(cmd, changes, []flagField{
		{"base", "base", s.base}, {"land", "land", s.land}, {"squash", "squash", s.squash}, {"max-rounds", "maxRounds", s.maxRounds},
	})
	if s.worktree || cmd.Flags().Changed("worktree") {
		changes["worktree"] = s.worktree
	}
}

// fixScheduledBase gives a new scheduled task the branch that is checked out now, if it needs a base and the command runs in its
// project's folder. It returns what to tell the user, or "".
func fixScheduledBase(cmd *cobra.Command, api *client.Client, input *client.CreateTaskInput) (note string, err error) {
	if input.Schedule == nil || !input.Worktree || cmd.Flags().Changed("base") {
		return "", nil
	}
	branch, err := lookup.CheckedOutBranch(cmd, api, input.BotId, text.Of(input.Project))
	if input.Base = text.OrNil(branch); branch == "" {
		return "Its base will be the branch that is checked out at its first run. --base names one now.", err
	}
	return "Its base is " + branch + ", which is checked out now. Every run starts from there; --base names another.", err
}

// landingRows returns the label and value rows for a task's base and landing. A row has no value if it does not apply.
func landingRows(task *client.Task) [][]string {
	var land, rounds string
	if task.Land != nil {
		land = view.LandingAction(&client.Landing{Mode: *task.Land, Squash: task.Squash}) + ", once its queue is done and its checks pass"
	}
	if task.Reviewer != nil {
		rounds = strconv.Itoa(task.MaxRounds) + " for its reviewer's comments, and for a pull request's feedback"
	} else if task.Worktree && !task.IsReview || task.Land != nil {
		rounds = strconv.Itoa(task.MaxRounds) + " for a pull request's feedback"
	}
	return [][]string{{"Base", text.Of(task.Base)}, {"Land", land}, {"Max rounds", rounds}}
}
