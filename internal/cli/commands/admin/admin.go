// Package admin has the maintenance commands for an operator: admin, doctor and gc.
package admin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/app"
)

// NewAdmin returns the "errand admin" command.
func NewAdmin() *cobra.Command {
	return cmdutil.Group("admin", "Create workspaces, let people in and finish a restore, straight through the database",
		newCreateWorkspace(), newResetPassword(), newSignInLink(), newRestored())
}

// withDatabase adds the database flags to cmd, and sets its RunE to open the database and call run. The default
// database is that of a running "errand up".
func withDatabase(cmd *cobra.Command, run func(*cobra.Command, *app.App, []string) error) *cobra.Command {
	cmd.Flags().String("database-url", "", "the `URL` of PostgreSQL (default: that of \"errand up\", while it runs)")
	cmdutil.AddDataDirFlag(cmd, `the data folder of "errand up"`)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		databaseURL := cmp.Or(cmdutil.FlagValue(cmd, "database-url"), cmdutil.ReadDataFile(cmd, cmdutil.DatabaseFile))
		if databaseURL == "" {
			return cmdutil.UsageErrorf(`there is no database; set DATABASE_URL, or have "errand up" running`)
		}
		cfg := app.Config{DatabaseURL: databaseURL, Log: slog.New(slog.DiscardHandler)}
		cfg.PublicURL, _ = cmd.Flags().GetString("public-url") // Only the commands that print a link have this flag.
		a, err := app.Open(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		defer a.Close()
		return run(cmd, a, args)
	}
	return cmd
}

func addLinkFlag(cmd *cobra.Command) {
	cmd.Flags().String("public-url", "", "the `URL` at which people reach the server, for the link")
}

// signInLink returns a link for the member that ctx acts as.
func signInLink(ctx context.Context, cmd *cobra.Command, accounts *account.Service) (string, error) {
	link, err := accounts.CreateSignInLink(ctx, "", false)
	if err != nil {
		return "", err
	}
	return link.URL(cmp.Or(cmdutil.FlagValue(cmd, "public-url"), cmdutil.ReadDataFile(cmd, cmdutil.URLFile), cmdutil.DefaultURL)), nil
}

func newCreateWorkspace() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:     "create-workspace SLUG ADMIN_EMAIL",
		Short:   "Create a workspace, and print its admin's token and sign-in link",
		Example: "  errand admin create-workspace acme admin@example.com",
		Args:    cmdutil.ArgCount(2, 2),
	})
	name := cmd.Flags().String("workspace-name", "", "the workspace's name (default: its slug)")
	adminName := cmd.Flags().String("admin-name", "", "the admin's name (default: the start of their address)")
	addLinkFlag(cmd)
	return withDatabase(cmd, func(cmd *cobra.Command, a *app.App, args []string) error {
		slug, email := args[0], args[1]
		mailbox, _, _ := strings.Cut(email, "@")
		if _, err := a.Accounts.CreateWorkspace(cmd.Context(), account.NewWorkspace{
			Slug: slug, Name: cmp.Or(*name, slug), AdminEmail: email, AdminName: cmp.Or(*adminName, mailbox),
		}); err != nil {
			return err
		}
		ctx, err := a.Accounts.AsMember(cmd.Context(), slug, email)
		if err != nil {
			return err
		}
		_, token, err := a.Accounts.CreateToken(ctx, account.NewToken{Name: cmd.CommandPath()})
		if err != nil {
			return err
		}
		link, err := signInLink(ctx, cmd, a.Accounts)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, map[string]string{"workspace": slug, "email": email, "token": token, "signInUrl": link}, func(p *term.Printer) {
			p.Linef("Created the workspace %s, with the admin %s.\n", slug, email)
			p.Table([][]string{{"  API token", token}, {"  Sign in, once", link}})
		})
	})
}

// withMember is like withDatabase, for a command whose argument is a member's email address. run acts as that member.
func withMember(cmd *cobra.Command, run func(context.Context, *account.Service) error) *cobra.Command {
	cmd.Args = cmdutil.ArgCount(1, 1)
	workspace := cmd.Flags().String("workspace", "", "the workspace's `slug`, if the address is in several")
	return withDatabase(cmd, func(cmd *cobra.Command, a *app.App, args []string) error {
		ctx, err := a.Accounts.AsMember(cmd.Context(), *workspace, args[0])
		if err != nil {
			return err
		}
		return run(ctx, a.Accounts)
	})
}

func newSignInLink() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{Use: "sign-in-link EMAIL", Short: "Print a link that signs a member in once"})
	addLinkFlag(cmd)
	return withMember(cmd, func(ctx context.Context, accounts *account.Service) error {
		link, err := signInLink(ctx, cmd, accounts)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, map[string]string{"signInUrl": link}, func(p *term.Printer) { p.Linef("%s", link) })
	})
}

func newResetPassword() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset-password EMAIL",
		Short: "Set a member's password",
		Long:  "Sets a member's password, which it asks for on a terminal and otherwise reads from standard input.",
	}
	return withMember(cmd, func(ctx context.Context, accounts *account.Service) error {
		password, err := readPassword(cmd)
		if err == nil {
			err = accounts.ResetPassword(ctx, password)
		}
		if err == nil {
			term.Stdout(cmd).Linef("The password is set.")
		}
		return err
	})
}

func readPassword(cmd *cobra.Command) (string, error) {
	if !term.IsTerminal(cmd.InOrStdin()) {
		line, err := cmdutil.ReadText(cmd, "-")
		return strings.TrimRight(line, "\r\n"), err
	}
	// In raw mode Ctrl-C ends the read instead of sending a signal, so the terminal is always restored.
	fd := int(os.Stdin.Fd())
	state, err := xterm.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = xterm.Restore(fd, state) }()
	screen := struct {
		io.Reader
		io.Writer
	}{os.Stdin, cmd.ErrOrStderr()}
	password, err := xterm.NewTerminal(screen, "").ReadPassword("New password: ")
	if errors.Is(err, io.EOF) {
		err = context.Canceled
	}
	return password, err
}

func newRestored() *cobra.Command {
	cmd := cmdutil.WithJSON(&cobra.Command{
		Use:   "restored",
		Short: "Ready a database that was restored from a backup",
		Long: `Moves each workspace's event log past every number that was used before the restore, so that no subscriber misses
a new event and no webhook's receiver takes one for a repeat. Run it before the servers start. Running it again does no harm.`,
		Args: cmdutil.ArgCount(0, 0),
	})
	return withDatabase(cmd, func(cmd *cobra.Command, a *app.App, _ []string) error {
		workspaces, err := a.Restored(cmd.Context())
		switch {
		case err != nil:
			return err
		case workspaces == 0:
			return errors.New("the database has no workspace; restore the backup into a new one, and point DATABASE_URL at that")
		}
		return cmdutil.Show(cmd, map[string]int{"workspaces": workspaces}, func(p *term.Printer) {
			p.Linef("Renumbered the events of %s. Subscribers will read the state again.", term.Plural(workspaces, "workspace"))
		})
	})
}
