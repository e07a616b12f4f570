// Package diffs has the commands about what prompts changed: diff, review, undo and prompts.
package diffs

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// NewDiff returns the "errand diff" command.
func NewDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [SESSION] [NUMBER] [--] [PATH]...",
		Short: "Show what a session or one prompt changed",
		Long: `Shows what the prompt with NUMBER changed, or without one what the whole session did.
On a terminal it is coloured. In a pipe it is the exact patch, for "git apply", and notes go to standard error.
With --blame or --context it is always drawn for reading, with line numbers.
SESSION is the id of a session or of its task (default: your latest session in this folder's project).
Each PATH is a file or a folder: from the project's root, absolute, or only its last parts, such as its name.`,
		Example: "  errand diff --each\n  errand diff 3 src/\n  errand diff --stat --exclude '*.lock'\n  errand diff --blame --context 10\n  errand diff 3 | git apply",
	}
	flags := cmd.Flags()
	each := flags.Bool("each", false, "show each prompt in turn, or with NUMBER each of that prompt's checkpoints")
	checkpoint := cmdutil.NumberFlag(cmd, "checkpoint", 0, "show the step that ends at the checkpoint with this `number`")
	stat := flags.Bool("stat", false, "show only the files, with their numbers of lines")
	blame := flags.Bool("blame", false, "start each changed line of the full diff with the number of the prompt that changed it")
	contextLines := cmdutil.NumberFlag(cmd, "context", patchContext, "show this `number` of unchanged lines around each change; more than 3 need the session's runner")
	excludes := flags.StringArray("exclude", nil, "leave out the paths that match this gitignore `pattern`; repeatable")
	colour := flags.String("color", "auto", "`when` to colour: auto, always or never")
	cmdutil.CompleteEnum(cmd, "color", colourings)
	return lookup.WithSession(cmd, 0, -1, func(ctx context.Context, s *lookup.Selection, args []string) (err error) {
		r := &report{Selection: s, stat: *stat, each: *each, blame: *blame, contextLines: *contextLines}
		r.isAnnotated = *blame || flags.Changed("context")
		if r.out, err = diffPrinter(s.Cmd, *colour); err != nil {
			return err
		}
		var one *lookup.Prompt
		// What follows -- is a path, even if it is a number.
		dash := s.Cmd.ArgsLenAtDash()
		if len(args) > 0 && cmdutil.IsNumber(args[0]) && (dash < 0 || len(args) > len(s.Cmd.Flags().Args())-dash) {
			if one, err = s.FindPast(args[0]); err != nil {
				return err
			}
			args = args[1:]
		}
		if err := r.checkAnnotations(one != nil); err != nil {
			return err
		}
		var parts []change
		switch {
		case flags.Changed("checkpoint") && (one != nil || *each):
			return cmdutil.UsageErrorf("--checkpoint names one step of the session, so it goes with neither NUMBER nor --each")
		case flags.Changed("checkpoint"):
			parts, err = checkpointChange(ctx, s, *checkpoint)
		case one != nil && *each:
			parts, err = checkpointsOf(ctx, s, one)
		case one != nil:
			parts = []change{changeOf(s, one)}
		case *each:
			parts = eachChange(s)
		default:
			parts = []change{wholeChange(s)}
		}
		if err != nil {
			return err
		}
		paths, err := pathsIn(ctx, s, parts, args)
		if err != nil {
			return err
		}
		r.excludes, r.byPath = slices.Concat(excludeAllExcept(paths), *excludes), len(paths) > 0
		return r.print(ctx, parts)
	})
}

// pathsIn resolves the user's path arguments against the files in the changes.
func pathsIn(ctx context.Context, s *lookup.Selection, parts []change, args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	var files []lookup.FileDiff
	for _, c := range parts {
		d, err := lookup.ReadDiff(ctx, s.API, c.nodeID, nil, false)
		if err != nil {
			return nil, err
		}
		if d != nil {
			files = append(files, d.Files...)
		}
	}
	return findPaths(args, text.Of(s.Session.Project), files)
}

// change is what a session, a prompt or a checkpoint changed. Scripts depend on its JSON.
type change struct {
	SessionID string `json:"sessionId"`
	// Number and Prompt are null for a whole session, and for a step selected with --checkpoint.
	Number       *int         `json:"number"`
	Prompt       *string      `json:"prompt"`
	Checkpoint   *int         `json:"checkpoint"`
	IsDiffFinal  bool         `json:"isDiffFinal"`
	NoDiffReason *string      `json:"noDiffReason"`
	Diff         *lookup.Diff `json:"diff"`
	// Blame is null without --blame.
	Blame []lookup.BlameRange `json:"blame"`

	nodeID string // the id of the session, subtask or checkpoint
	name   string // such as "prompt 2"
	label  string // what its heading says after the name
}

func wholeChange(s *lookup.Selection) change {
	c := change{
		SessionID: s.Session.Id, nodeID: s.Session.Id, name: "the session", IsDiffFinal: !s.Running(),
		NoDiffReason: new("none of its prompts has run yet"),
	}
	for _, p := range s.Prompts {
		if p.NoDiffReason != nil {
			c.NoDiffReason = p.NoDiffReason
		}
		if p.Stat != nil {
			c.IsDiffFinal = p.IsDiffFinal && !s.Running()
		}
	}
	return c
}

func eachChange(s *lookup.Selection) (changes []change) {
	for _, p := range s.Prompts {
		if p.SubtaskID != nil {
			changes = append(changes, changeOf(s, &p))
		}
	}
	return changes
}

func changeOf(s *lookup.Selection, p *lookup.Prompt) change {
	c := change{
		SessionID: s.Session.Id, Number: &p.Number, Prompt: &p.Text, IsDiffFinal: p.IsDiffFinal, NoDiffReason: p.NoDiffReason,
		nodeID: text.Of(p.SubtaskID), name: "prompt " + strconv.Itoa(p.Number), label: p.Label(),
	}
	switch {
	case p.HasResult(client.PromptResultFixed):
		c.label += " (before its fixes)"
	case p.HasResult(client.PromptResultChecksFailed, client.PromptResultUndone):
		c.label += " (checks failed)"
	case p.Status != client.TaskStatusCompleted:
		c.label += " (" + view.StatusText(p.Status) + ")"
	}
	if by := s.UndoneBy()[p.Number]; by != 0 {
		c.label += " (undone by " + strconv.Itoa(by) + ")"
	}
	return c
}

// checkpointStep narrows a change to the step that ends at a checkpoint. Checkpoint 0 is where the session began, so steps count from 1.
func checkpointStep(c change, checkpoint client.CheckpointName) change {
	c.Checkpoint, c.nodeID, c.name = &checkpoint.Index, checkpoint.Id, "checkpoint "+strconv.Itoa(checkpoint.Index)
	c.IsDiffFinal, c.NoDiffReason = true, new("there is no snapshot before it to compare it with")
	return c
}

func checkpointChange(ctx context.Context, s *lookup.Selection, number int) ([]change, error) {
	all, err := client.Gather(client.NoLimit, func(_ int, after *string) ([]client.CheckpointName, client.Page, error) {
		reply, err := client.ListCheckpoints(ctx, s.API, s.Session.Id, after)
		if err != nil || reply.Session == nil {
			return nil, client.Page{}, err
		}
		return reply.Session.Checkpoints.Nodes, reply.Session.Checkpoints.PageInfo, nil
	})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(c client.CheckpointName) bool { return c.Index == number })
	if i < 0 {
		return nil, fmt.Errorf("there is no checkpoint %d; to see a prompt's: %s", number, s.Hint("diff", "NUMBER --each --stat"))
	}
	return []change{checkpointStep(change{SessionID: s.Session.Id}, all[i])}, nil
}

func checkpointsOf(ctx context.Context, s *lookup.Selection, p *lookup.Prompt) (steps []change, err error) {
	all, err := client.Gather(client.NoLimit, func(_ int, after *string) ([]client.CheckpointName, client.Page, error) {
		reply, err := client.ListPromptCheckpoints(ctx, s.API, *p.SubtaskID, after)
		if err != nil || reply.Subtask == nil {
			return nil, client.Page{}, err
		}
		return reply.Subtask.Checkpoints.Nodes, reply.Subtask.Checkpoints.PageInfo, nil
	})
	if err != nil || len(all) < 2 {
		return []change{changeOf(s, p)}, err
	}
	// Skip the first checkpoint, taken when the prompt began. Its diff holds the edits that people made before the prompt.
	for _, checkpoint := range all[1:] {
		steps = append(steps, checkpointStep(changeOf(s, p), checkpoint))
	}
	return steps, nil
}
