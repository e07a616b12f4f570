package workspace

import (
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewAudit returns the "errand audit" command.
func NewAudit() *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "List the changes to members, tokens, bots, rules and webhooks, newest first", Args: cmdutil.ArgCount(0, 0)}
	cmdutil.AddLimitFlag(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		limit, err := cmdutil.Limit(cmd)
		if err != nil {
			return err
		}
		var total int
		entries, err := client.Gather(limit, func(first int, after *string) ([]client.AuditEntry, client.Page, error) {
			reply, err := client.ListAuditLog(cmd.Context(), api, first, after)
			if err != nil {
				return nil, client.Page{}, err
			}
			total = reply.AuditLog.TotalCount
			return reply.AuditLog.Nodes, reply.AuditLog.PageInfo, nil
		})
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, entries, func(p *term.Printer) {
			rows := [][]string{{"WHEN", "WHO", "WHAT"}}
			for _, e := range entries {
				rows = append(rows, []string{term.LocalTime(e.At), e.Actor.Name, e.Description})
			}
			p.Table(rows)
			cmdutil.NoteIfTruncated(cmd, len(entries), total)
		})
	})
}
