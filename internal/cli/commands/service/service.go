// Package service has "errand service", which keeps "errand up" or a runner going with systemd or launchd.
//
// A service is two files. Its definition, a unit or a property list, holds the command line and no secret. Its
// environment file is private, and lies in the data folder, which the sandbox hides from agents.
package service

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
)

// New returns the "errand service" command. secretFlags are the flags whose values are credentials, with their dashes.
func New(secretFlags []string) *cobra.Command { return newCommand(secretFlags, thisMachine) }

func newCommand(secretFlags []string, findMachine func() (*machine, error)) *cobra.Command {
	return cmdutil.Group("service", `Keep "errand up" or a runner going across reboots`, newInstall(secretFlags, findMachine), newUninstall(findMachine))
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// addNameFlag returns a function that reads the service's full name: "errand", or "errand-NAME".
func addNameFlag(cmd *cobra.Command) func() (string, error) {
	typed := cmd.Flags().String("name", "", "a `name` that tells this service from your others")
	cmdutil.ScopeVariables(cmd.Flags(), "service", "name")
	return func() (string, error) {
		name := strings.ToLower(strings.TrimSpace(*typed)) // macOS does not tell files apart by case
		switch {
		case !cmd.Flags().Changed("name"):
			return "errand", nil
		case !validName.MatchString(name):
			return "", cmdutil.UsageErrorf("--name: %q is not a name for a service; use up to 64 letters, digits, - and _, such as builder", *typed)
		}
		return "errand-" + name, nil
	}
}

func newInstall(secretFlags []string, findMachine func() (*machine, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install [--name NAME] [--print] -- up|runner [ARG]...",
		Short: "Install a command as a service, and start it",
		Long: `Runs the command after -- in this folder and with this PATH, from now on and after each reboot.
Tokens and API keys go into a file that only you can read. Installing again replaces the service.`,
		Example:               "  errand service install -- up --agent claude --project .\n  errand service install --name builder -- runner --agent claude --project web=./web",
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().SetInterspersed(false) // so that the command's flags are its own even without the --
	readName := addNameFlag(cmd)
	onlyPrint := cmd.Flags().Bool("print", false, "show the unit or the property list, and install nothing")
	cmdutil.ScopeVariables(cmd.Flags(), "service", "print")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := readName()
		if err != nil {
			return err
		}
		m, err := findMachine()
		if err != nil {
			return err
		}
		s, err := plan(cmd.Context(), m.program, name, args, secretFlags)
		if err != nil {
			return err
		}
		if *onlyPrint {
			notes := term.Stderr(cmd)
			notes.Linef("This would be %s.", m.manager.path(name))
			notes.Linef("%s would hold: %s.", s.envFile(), strings.Join(slices.Sorted(maps.Keys(s.env)), ", "))
			printLeftOut(notes, s)
			_, err := fmt.Fprint(cmd.OutOrStdout(), m.manager.render(s))
			return err
		}
		replaced, err := m.install(cmd.Context(), s)
		if err != nil {
			return err
		}
		printInstalled(term.Stdout(cmd), m.manager, s, replaced)
		return nil
	}
	return cmd
}

func printInstalled(p *term.Printer, m manager, s *service, replaced bool) {
	verb := "Installed"
	if replaced {
		verb = "Replaced"
	}
	p.Linef("%s\n", p.Bold(verb+" the service "+s.name+", and started it."))
	rows := [][]string{{"  Definition", m.path(s.name)}, {"  Environment", s.envFile()}, {"  Status", m.statusCommand(s.name)}}
	if s.args[0] == "up" {
		rows = append(rows, []string{"  Sign-in link", "at the end of " + s.outputFile()})
	}
	p.Table(rows)
	printLeftOut(p, s)
}

func printLeftOut(p *term.Printer, s *service) {
	if len(s.leftOut) > 0 {
		p.Linef("\nIt does not get these secret variables: %s. If its agent needs one, add --env NAME.", strings.Join(s.leftOut, ", "))
	}
}

func newUninstall(findMachine func() (*machine, error)) *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall", Short: "Stop a service and remove it, but not its data", Args: cmdutil.ArgCount(0, 0)}
	readName := addNameFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		name, err := readName()
		if err != nil {
			return err
		}
		m, err := findMachine()
		if err != nil {
			return err
		}
		if err := m.uninstall(cmd.Context(), name); err != nil {
			return err
		}
		term.Stdout(cmd).Linef("Stopped and removed the service %s. Its data is still there.", name)
		return nil
	}
	return cmd
}
