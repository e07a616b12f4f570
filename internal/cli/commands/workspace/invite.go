package workspace

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/loopback"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewInvite returns the "errand invite" command.
func NewInvite() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "invite EMAIL",
		Short: "Add a teammate, and print the link that signs them in",
		Long: `Adds a member, and prints a link for you to send them. Errand sends no email.
A member can make any bot run commands, so give a person who only reads --role viewer.
Running it again for somebody who has not used their link gives a new one.`,
		Example: "  errand invite teammate@example.com --role viewer",
		Args:    cmdutil.ArgCount(1, 1),
	}
	name := cmd.Flags().String("name", "", "the `name` to show (default: the start of their address)")
	typedRole := cmd.Flags().String("role", "member", "their `role`: viewer, member or admin")
	cmdutil.ScopeVariables(cmd.Flags(), "invite", "name", "role")
	cmdutil.CompleteEnum(cmd, "role", client.AllRole)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		role, err := cmdutil.ParseEnum("role", *typedRole, client.AllRole)
		if err != nil {
			return err
		}
		email := strings.TrimSpace(args[0])
		userID, err := findInvited(cmd.Context(), api, email, role)
		if userID != "" && *name != "" {
			term.Stderr(cmd).Linef("They were invited before, so their name stays. Change it in the console under Settings.")
		}
		if userID == "" && err == nil {
			mailbox, _, _ := strings.Cut(email, "@")
			var added *client.AddMemberResponse
			added, err = client.AddMember(cmd.Context(), api, email, cmp.Or(*name, mailbox), role)
			userID = added.AddMember.Member.User.Id
		}
		if err != nil {
			return cmdutil.AsArgumentError(err, map[string]string{"email": "EMAIL: ", "name": "--name: "})
		}
		reply, err := client.CreateSignInLink(cmd.Context(), api, userID)
		if err != nil {
			return err
		}
		link := reply.CreateSignInLink
		if address, err := url.Parse(link.Url); err == nil && loopback.IsHostOf(address) {
			term.Stderr(cmd).Linef("This link works only on this machine. For others, put a proxy in front and start Errand with --public-url.")
		}
		return cmdutil.Show(cmd, map[string]any{"userId": userID, "url": link.Url, "expiresAt": link.ExpiresAt}, func(p *term.Printer) {
			p.Linef("Send this link to %s. It signs them in once, until %s:", email, term.LocalTime(link.ExpiresAt))
			p.Linef("%s", link.Url)
		})
	})
}

// findInvited returns the id of the member with an address if they have yet to use their invitation, or "" if there is no such member.
func findInvited(ctx context.Context, api *client.Client, email string, role client.Role) (string, error) {
	reply, err := client.ListMembers(ctx, api)
	if err != nil {
		return "", err
	}
	for _, member := range reply.Viewer.Workspace.Members {
		switch {
		case !strings.EqualFold(member.User.Email, email):
		case member.Invitation == nil || member.Role != role:
			return "", fmt.Errorf("%s has the role %s already; change that, or reset their password, in the console under Settings", email, term.EnumText(member.Role))
		default:
			return member.User.Id, nil
		}
	}
	return "", nil
}
