package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/commands/serve"
)

// service is a command that has been checked, with all that it needs to run without a terminal.
type service struct {
	name string
	// program is errand's absolute path, and args are its arguments, which hold no secret.
	program string
	args    []string
	// dir is the working directory, and path the PATH.
	dir, path string
	dataDir   cmdutil.DataDir
	env       map[string]string
	// leftOut names the secret variables that are set now and that the service does not get.
	leftOut []string
}

func (s *service) envFile() string { return s.dataDir.Path(cmdutil.ServicesFolder, s.name+".env") }

// outputFile gets the standard output. That has an admin's sign-in link, which an agent could read in the system's log.
func (s *service) outputFile() string { return s.dataDir.Path(cmdutil.ServicesFolder, s.name+".log") }

// plan checks a command line as errand would at its start, and splits it into arguments and secrets.
func plan(ctx context.Context, program, name string, args, secretFlags []string) (*service, error) {
	cmd, flags, err := parse(args)
	if err != nil {
		return nil, err
	}
	agentProgram := cmd.Flags().Args()
	agentVariables, err := serve.DryRun(ctx, cmd, agentProgram)
	if err != nil {
		return nil, err
	}
	s := &service{name: name, program: program, args: []string{cmd.Name()}, path: lastingPath()}
	if err := s.setFolders(cmd); err != nil {
		return nil, err
	}
	s.env, s.leftOut = inheritEnvironment(cmd, agentVariables)
	for _, flag := range flags {
		if flag.name != "data-dir" && !slices.Contains(secretFlags, "--"+flag.name) {
			s.args = append(s.args, "--"+flag.name+"="+flag.value)
		}
	}
	s.args = append(s.args, "--data-dir="+string(s.dataDir))
	if len(agentProgram) > 0 {
		s.args = slices.Concat(s.args, []string{"--"}, agentProgram)
	}
	if err := s.moveToEnvironment(cmd, secretFlags); err != nil {
		return nil, err
	}
	return s, s.check()
}

// givenFlag is one use of a flag, with its value as it was typed.
type givenFlag struct{ name, value string }

func parse(args []string) (cmd *cobra.Command, flags []givenFlag, err error) {
	if len(args) > 0 && filepath.Base(args[0]) == "errand" {
		args = args[1:]
	}
	switch {
	case len(args) > 0 && args[0] == "up":
		cmd = serve.NewUp()
	case len(args) > 0 && args[0] == "runner":
		cmd = serve.NewRunner()
	default:
		return nil, nil, cmdutil.UsageErrorf(`put "up" or "runner" with its flags after --, as in: errand service install -- up --agent claude --project .`)
	}
	cmdutil.NameVariables(cmd)
	cmd.Flags().Usage = func() {}
	err = cmd.Flags().ParseAll(args[1:], func(flag *pflag.Flag, value string) error {
		flags = append(flags, givenFlag{flag.Name, value})
		return cmd.Flags().Set(flag.Name, value)
	})
	if err != nil {
		return nil, nil, cmdutil.UsageErrorf(`%w; "errand %s --help" lists its flags, and --name and --print go before the --`, err, cmd.Name())
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
		return nil, nil, err
	}
	return cmd, flags, cmdutil.ReadVariables(cmd)
}

func (s *service) setFolders(cmd *cobra.Command) error {
	dataDir, err := cmdutil.DataDirOf(cmd)
	if err != nil {
		return err
	}
	if s.dir, err = os.Getwd(); err != nil {
		return fmt.Errorf("cannot find the current folder: %w", err)
	}
	absolute, err := filepath.Abs(string(dataDir))
	s.dataDir = cmdutil.DataDir(absolute)
	return err
}

// check refuses what the service's files cannot hold, or must not. Its errors quote nothing that may be secret.
func (s *service) check() error {
	for _, path := range []string{s.program, s.dir, string(s.dataDir), s.path} {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
			return fmt.Errorf("a service cannot use the path %q, which has a control character or is not UTF-8; rename it", path)
		}
	}
	for name, value := range s.env {
		if !utf8.ValidString(value) {
			return fmt.Errorf("the variable %s is not UTF-8, which a service's must be; unset it", name)
		}
	}
	for i, arg := range s.args {
		where := "an argument of the agent's program"
		if end := slices.Index(s.args, "--"); end < 0 || i < end {
			where, _, _ = strings.Cut(arg, "=")
		}
		switch {
		case !utf8.ValidString(arg) || strings.ContainsFunc(arg, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' && r != '\r' }):
			return cmdutil.UsageErrorf("%s has a control character or is not UTF-8; remove that", where)
		case i > 0 && s.holdsSecret(s.args[i-1], arg):
			return cmdutil.UsageErrorf("%s holds a secret, which everyone could read in the service's definition; put it in a variable, and add --env NAME", where)
		}
	}
	return nil
}

// minSecret is the length from which a value counts as a secret because of its name, so that "--auth oauth" does not.
const minSecret = 12

// holdsSecret reports whether an argument has a known form of secret, the value of a secret variable, or the value of
// a flag such as --api-key.
func (s *service) holdsSecret(previous, arg string) bool {
	name, value, isJoined := strings.Cut(arg, "=")
	if !isJoined {
		name, value = previous, arg
	}
	isNamed := (isJoined || strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=")) && !strings.ContainsAny(name+value, " /")
	if secret.IsVariable("", arg) || isNamed && len(value) >= minSecret && secret.IsVariable(name, value) {
		return true
	}
	for name, value := range s.env {
		if len(value) >= minSecret && !filepath.IsAbs(value) && strings.Contains(arg, value) && secret.IsVariable(name, value) {
			return true
		}
	}
	return false
}
