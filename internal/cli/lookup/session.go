// Package lookup finds the task, session, bot or prompt that a user names, and reads it from the API. It also numbers a
// session's prompts.
package lookup

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// SessionArgument matches an argument that is meant as a task or session id. It also matches mistyped ids, so that they
// are rejected rather than treated as a prompt or a path.
var SessionArgument = regexp.MustCompile(`^(task|session)_[0-9][0-9a-z]*$`)

// Selection is the session that a command works on, along with the command and its API client.
type Selection struct {
	Cmd *cobra.Command
	API *client.Client
	*Queue
	// named is true if the user named the session, and false if it is the default.
	named bool
}

// WithSession is like cmdutil.WithAPI, for a command that works on one session: the one that its first argument or
// --session names, or else the default. The command takes from least to most further arguments.
func WithSession(cmd *cobra.Command, least, most int, run func(ctx context.Context, s *Selection, args []string) error) *cobra.Command {
	cmd.Flags().String("session", "", "the `id` of a session or of its task, as SESSION is (default: your latest in this folder's project)")
	split := func(args []string) (name string, rest []string) {
		if len(args) > 0 && cmd.ArgsLenAtDash() != 0 && SessionArgument.MatchString(args[0]) {
			return args[0], args[1:]
		}
		return cmdutil.FlagValue(cmd, "session"), args
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		_, rest := split(args)
		if most == 0 && len(args) == 1 && len(rest) == 1 {
			return cmdutil.UsageErrorf(`%q is not the id of a session or a task; "errand session list" shows their ids`, args[0])
		}
		return cmdutil.ArgCount(least, most)(cmd, rest)
	}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		name, rest := split(args)
		s := &Selection{Cmd: cmd, API: api, named: name != ""}
		var err error
		if !s.named {
			if name, err = defaultSession(cmd, api); err != nil {
				return err
			}
		}
		session, err := FindSession(cmd.Context(), api, name)
		if err != nil {
			return err
		}
		if s.Queue, err = ReadQueue(cmd.Context(), api, session.Id); err != nil {
			return err
		}
		if !s.named {
			p := term.Stderr(cmd)
			p.Linef("%s", p.Faint("Using the latest session: "+SessionTitle(session)+" ("+session.Id+")"))
		}
		return run(cmd.Context(), s, rest)
	})
}

// Hint is the cmdutil.Hinter for this session. It leaves out the session's id if the user did.
func (s *Selection) Hint(command string, args ...string) string {
	// The task commands have no default, so they always need the id.
	if cmdutil.TakesSession(command) && (s.named || strings.HasPrefix(command, "task ")) {
		command += " " + s.Session.Id
	}
	return cmdutil.Hint(s.Cmd, strings.Join(append([]string{command}, args...), " "))
}

// Refresh reads the session's queue again.
func (s *Selection) Refresh(ctx context.Context) (err error) {
	s.Queue, err = ReadQueue(ctx, s.API, s.Session.Id)
	return err
}

// FindSession returns the session with the given id. Given a task's id, it returns the task's latest session.
func FindSession(ctx context.Context, api *client.Client, name string) (*client.Session, error) {
	if IsID(name, id.Task) {
		task, err := GetTask(ctx, api, name)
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
		err = NoSuchSession(name)
	}
	return reply.Session, err
}

// NoSuchSession returns the error for an unknown session id.
func NoSuchSession(name string) error {
	return fmt.Errorf(`there is no session %q; "errand session list" shows their ids`, name)
}

// TaskIDOf returns the id of a session's task, or an error that explains why it has none.
func TaskIDOf(session *client.Session) (taskID string, err error) {
	if session.Task == nil && session.Bot == nil {
		return "", fmt.Errorf(`%s took place outside Errand, so it has no task; "errand queue %[1]s" shows its prompts`, session.Id)
	}
	if session.Task == nil {
		return "", fmt.Errorf(`%s has never run, so it has no task; start it with "errand queue next"`, session.Id)
	}
	return session.Task.Id, nil
}

// IsID reports whether an argument has the prefix of an id of this kind. It does not validate the rest.
func IsID(typed string, kind id.Kind) bool { return strings.HasPrefix(typed, string(kind)+"_") }

// SessionTitle returns a session's title as one short line, or "Untitled".
func SessionTitle(session *client.Session) string {
	if session.Title == nil {
		return "Untitled"
	}
	return term.Shorten(*session.Title, 60)
}
