package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/client"
)

// sessionName also matches a mistyped id, which must be refused and not taken for a prompt or a path.
var sessionName = regexp.MustCompile(`^(task|session)_[0-9][0-9a-z]*$`)

// chosen is the session that a command works on.
type chosen struct {
	cmd *cobra.Command
	api *client.Client
	*queue
	// named is false if it is only the latest.
	named bool
}

// inSession completes a command on one session: the one that its first argument or --session names, or else the latest.
// The command takes from least to most further arguments.
func inSession(cmd *cobra.Command, least, most int, run func(ctx context.Context, s *chosen, args []string) error) *cobra.Command {
	cmd.Flags().String("session", "", "the `id` of a session or of its task, as SESSION is (default: your latest in this folder's project)")
	split := func(args []string) (name string, rest []string) {
		if len(args) > 0 && cmd.ArgsLenAtDash() != 0 && sessionName.MatchString(args[0]) {
			return args[0], args[1:]
		}
		return flagValue(cmd, "session"), args
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		_, rest := split(args)
		return takes(least, most)(cmd, rest)
	}
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		name, rest := split(args)
		s := &chosen{cmd: cmd, api: api, named: name != ""}
		var err error
		if !s.named {
			if name, err = defaultSession(cmd, api); err != nil {
				return err
			}
		}
		session, err := findSession(cmd.Context(), api, name)
		if err != nil {
			return err
		}
		if s.queue, err = readQueue(cmd.Context(), api, session.Id); err != nil {
			return err
		}
		if !s.named {
			p := stderr(cmd)
			p.linef("%s", p.faint("Using the latest session: "+titleOf(session)+" ("+session.Id+")"))
		}
		return run(cmd.Context(), s, rest)
	})
}

// hint returns the command line of another errand command on the same session.
func (s *chosen) hint(command string, args ...string) string {
	// The commands on tasks have no default.
	if takesSession(command) && (s.named || strings.HasPrefix(command, "task ")) {
		command += " " + s.Session.Id
	}
	return hint(s.cmd, strings.Join(append([]string{command}, args...), " "))
}

// hinterOn returns a hinter that always names a task or a session. hint gives the command line of an errand command.
func hinterOn(name string, hint func(string) string) hinter {
	return func(command string, args ...string) string {
		if takesSession(command) {
			command += " " + name
		}
		return hint(strings.Join(append([]string{command}, args...), " "))
	}
}

// taskHinter is the hinter for a task.
func taskHinter(cmd *cobra.Command, task *client.Task) hinter {
	return hinterOn(task.Id, func(command string) string { return hint(cmd, command) })
}

// takesSession is false for the commands to which a hinter adds no name, as their arguments say what they work on.
func takesSession(command string) bool {
	return !strings.HasPrefix(command, "bot ") && !strings.HasPrefix(command, "session ")
}

func (s *chosen) refresh(ctx context.Context) (err error) {
	s.queue, err = readQueue(ctx, s.api, s.Session.Id)
	return err
}

// findSession returns the session with an id, or the one in which the task with an id last ran.
func findSession(ctx context.Context, api *client.Client, name string) (*client.Session, error) {
	if isID(name, id.Task) {
		task, err := getTask(ctx, api, name)
		if err != nil {
			return nil, err
		}
		if task.CurrentExecution == nil {
			return nil, fmt.Errorf(`%s has never run, so it has no session; start it with "errand task start"`, name)
		}
		name = task.CurrentExecution.Session.Id
	}
	reply, err := client.GetSession(ctx, api, name)
	if err == nil && reply.Session == nil {
		err = noSuchSession(name)
	}
	return reply.Session, err
}

func noSuchSession(name string) error {
	return fmt.Errorf(`there is no session %q; "errand session list" shows their ids`, name)
}

// onTask completes a command whose first argument is a task's id, so that it takes the id of one of its sessions too.
func onTask(cmd *cobra.Command, run remoteRun) *cobra.Command {
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		if isID(args[0], id.Session) {
			session, err := findSession(cmd.Context(), api, args[0])
			if err != nil {
				return err
			}
			if args[0], err = taskOf(session); err != nil {
				return err
			}
		}
		return run(cmd, api, args)
	})
}

func taskOf(session *client.Session) (taskID string, err error) {
	if session.Task == nil && session.Bot == nil {
		return "", fmt.Errorf(`%s took place outside Errand, so it has no task; "errand queue %[1]s" shows its prompts`, session.Id)
	}
	if session.Task == nil {
		return "", fmt.Errorf(`%s has never run, so it has no task; start it with "errand queue next"`, session.Id)
	}
	return session.Task.Id, nil
}

func isID(typed string, kind id.Kind) bool { return strings.HasPrefix(typed, string(kind)+"_") }

func titleOf(session *client.Session) string {
	if session.Title == nil {
		return "Untitled"
	}
	return shorten(*session.Title, 60)
}
