package diffs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// foundPrompt is a past prompt of any session.
type foundPrompt struct {
	SessionID string `json:"sessionId"`
	lookup.Prompt
}

// NewPrompts returns the "errand prompts" command.
func NewPrompts() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prompts [PATH]",
		Short:   "List past prompts, or those that touched a path",
		Long:    "Lists the past prompts of all sessions, newest first.\nPATH is a file or a folder: from the project's root, absolute, or only its last parts, such as its name.",
		Example: "  errand prompts src/login.go\n  errand prompts --search \"rate limit\"",
		Args:    cmdutil.ArgCount(0, 1),
	}
	project := cmd.Flags().String("project", "", "only the prompts in the project with this name")
	search := cmd.Flags().String("search", "", "only prompts with all these `words`")
	cmdutil.AddLimitFlag(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		limit, err := cmdutil.Limit(cmd)
		if err != nil {
			return err
		}
		filter := client.SubtaskFilter{Project: text.OrNil(*project), Search: text.OrNil(strings.TrimSpace(*search))}
		if len(args) > 0 {
			path, err := lookup.AbsoluteIfDotted(args[0])
			if err != nil {
				return err
			}
			if typed.ParsePath(path).Name != "." {
				filter.Path = &path
			}
		}
		total := 0
		found, err := client.Gather(limit, func(first int, after *string) (page []foundPrompt, _ client.Page, _ error) {
			reply, err := client.ListPastPrompts(cmd.Context(), api, filter, first, after)
			for _, node := range reply.Subtasks.Nodes {
				page = append(page, foundPrompt{node.Session.Id, lookup.NewPrompt(&node.PastPrompt)})
			}
			total = reply.Subtasks.TotalCount
			return page, reply.Subtasks.PageInfo, err
		})
		if err != nil {
			return err
		}
		// The server sorts by when it received a prompt, which for an imported one is later than when it ran.
		slices.SortStableFunc(found, func(a, b foundPrompt) int { return b.Timestamp.Compare(*a.Timestamp) })
		return cmdutil.Show(cmd, found, func(p *term.Printer) {
			rows := [][]string{{"SESSION", "NUMBER", "WHEN", "PROMPT"}}
			for _, f := range found {
				rows = append(rows, []string{f.SessionID, strconv.Itoa(f.Number), term.RelativeTime(f.Timestamp, ""), f.Label()})
			}
			p.Table(rows)
			cmdutil.NoteIfTruncated(cmd, len(found), total)
			if total == 0 && filter.Path != nil {
				term.Stderr(cmd).Linef("No diff has this path, and no tool call edited it. What a shell command changed without a diff is not known; try --search.")
			}
		})
	})
}
