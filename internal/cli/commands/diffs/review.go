package diffs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// review is one run of "errand review". Scripts depend on its JSON.
type review struct {
	SessionID string `json:"sessionId"`
	// Sent are the comments that went to the agent, and Drafts are everybody's that still wait.
	Sent   []client.Comment `json:"sent"`
	Drafts []client.Comment `json:"drafts"`

	s        *lookup.Selection
	viewerID string
}

// NewReview returns the "errand review" command.
func NewReview() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [SESSION] [PATH:LINE TEXT]...",
		Short: "Comment on lines of a diff, and send the comments to the agent",
		Long: `Sends the comments to the agent as one prompt, with their code and with your drafts. Without a comment, it lists the drafts.
SESSION is the id of a session or of its task (default: your latest session in this folder's project).
PATH:LINE may also be PATH:LINE:COLUMN or PATH#L12. LINE counts in the file as it is after the change.
If a comment is refused, nothing is sent, and the others are kept as drafts. With - as TEXT, it reads standard input.`,
		Example: `  errand review cart.go:42 "Round half to even" cart_test.go:10 "Test a negative total"
  errand review --draft --old cart.go:17 "Why was this removed?"
  errand review --send`,
	}
	flags := cmd.Flags()
	draft := flags.Bool("draft", false, "only save the comments, to send them later")
	flags.Bool("old", false, "count LINE in the file as it was, as for a deleted line")
	flags.String("prompt", "", "comment on the diff of the prompt with this `number` (default: the session's full diff)")
	send := flags.Bool("send", false, "send your drafts")
	unwanted := flags.StringArray("delete", nil, "delete the draft with this `id`; repeatable")
	cmdutil.ScopeVariables(flags, "review", "draft", "old", "prompt", "send", "delete")
	return lookup.WithSession(cmd, 0, -1, func(ctx context.Context, s *lookup.Selection, args []string) error {
		if err := checkReviewArguments(cmd, args, *draft && *send); err != nil {
			return err
		}
		viewer, err := client.GetViewer(ctx, s.API)
		if err != nil {
			return err
		}
		r := &review{SessionID: s.Session.Id, Sent: []client.Comment{}, s: s, viewerID: viewer.Viewer.Actor.ID}
		if err := r.readDrafts(ctx); err != nil {
			return err
		}
		if err := r.delete(ctx, *unwanted); err != nil {
			return err
		}
		if err := r.add(ctx, args); err != nil {
			return err
		}
		if *send || len(args) > 0 && !*draft {
			if err := r.send(ctx); err != nil {
				return err
			}
		}
		return cmdutil.Show(cmd, r, r.print)
	})
}

func checkReviewArguments(cmd *cobra.Command, args []string, isDraftAndSend bool) error {
	switch {
	case isDraftAndSend:
		return cmdutil.UsageErrorf("--draft only saves, and --send sends; pass one")
	case len(args)%2 == 1:
		return cmdutil.UsageErrorf("each comment is two arguments, PATH:LINE and TEXT, but there are %d; quote text that has spaces", len(args))
	}
	for _, flag := range []string{"draft", "old", "prompt"} {
		if len(args) == 0 && cmdutil.OnCommandLine(cmd, flag) {
			return cmdutil.UsageErrorf("--%s goes with a comment; add PATH:LINE TEXT", flag)
		}
	}
	return nil
}

func (r *review) readDrafts(ctx context.Context) error {
	reply, err := client.ListComments(ctx, r.s.API, r.SessionID)
	if err != nil {
		return err
	}
	if reply.Session == nil {
		return lookup.NoSuchSession(r.SessionID)
	}
	r.Drafts = reply.Session.Comments
	return nil
}

func (r *review) ownDrafts() []client.Comment {
	return slices.DeleteFunc(slices.Clone(r.Drafts), func(c client.Comment) bool { return c.Author.ID != r.viewerID })
}

func (r *review) delete(ctx context.Context, commentIDs []string) error {
	for _, commentID := range commentIDs {
		i := slices.IndexFunc(r.Drafts, func(c client.Comment) bool { return c.Id == commentID })
		if i < 0 {
			return fmt.Errorf("--delete: this session has no draft %q; to list them: %s", commentID, r.s.Hint("review"))
		}
		if _, err := client.DeleteComment(ctx, r.s.API, commentID); err != nil {
			return err
		}
		term.Stderr(r.s.Cmd).Linef("Deleted the draft on %s.", view.CommentPlace(&r.Drafts[i]))
		r.Drafts = slices.Delete(r.Drafts, i, i+1)
	}
	return nil
}

// add saves each pair of a place and a text as a draft. It prints those that are refused, so that their text is not lost.
func (r *review) add(ctx context.Context, pairs []string) error {
	if len(pairs) == 0 {
		return nil
	}
	input, err := r.commentedDiff(ctx)
	if err != nil {
		return err
	}
	var refusals []error
	for pair := range slices.Chunk(pairs, 2) {
		if input.Body, err = cmdutil.ReadText(r.s.Cmd, pair[1]); err == nil {
			err = r.addOne(ctx, pair[0], input)
		}
		if err != nil {
			refusals = append(refusals, err)
			p := term.Stderr(r.s.Cmd)
			p.Linef("%s %s", p.Bold("Not saved, on "+term.Shorten(pair[0], 80)+":"), cmdutil.ErrorMessage(err))
			p.Block(p.Faint("  │ "), input.Body)
		}
	}
	if len(refusals) == 0 {
		return nil
	}
	outcome := "nothing was sent; correct that, and run the command again"
	if own := r.ownDrafts(); len(own) > 0 {
		outcome = fmt.Sprintf("nothing was sent, and you have %s; the next comment is sent with them, or to send only them: %s",
			term.Plural(len(own), "draft"), r.s.Hint("review", "--send"))
	}
	if _, isMisuse := errors.AsType[cmdutil.UsageError](errors.Join(refusals...)); isMisuse {
		return cmdutil.UsageErrorf("%s", outcome)
	}
	return errors.New(outcome)
}

// commentedDiff returns what the command's comments share: the diff, and the side on which their lines count.
func (r *review) commentedDiff(ctx context.Context) (client.AddCommentInput, error) {
	input, flags := client.AddCommentInput{SessionId: r.SessionID, Side: client.DiffSideNew}, r.s.Cmd.Flags()
	if isOld, _ := flags.GetBool("old"); isOld {
		input.Side = client.DiffSideOld
	}
	if !flags.Changed("prompt") {
		return input, nil
	}
	p, err := r.s.FindPast(cmdutil.FlagValue(r.s.Cmd, "prompt"))
	if err != nil {
		return input, fmt.Errorf("--prompt: %w", err)
	}
	d, err := lookup.ReadDiff(ctx, r.s.API, *p.SubtaskID, nil, false)
	if err != nil {
		return input, err
	}
	if d == nil {
		return input, fmt.Errorf("--prompt: prompt %d has no diff: %s", p.Number, text.Of(p.NoDiffReason))
	}
	input.FromRef, input.ToRef = &d.FromRef, &d.ToRef
	return input, nil
}

func (r *review) addOne(ctx context.Context, place string, input client.AddCommentInput) (err error) {
	if input.Path, input.Line, err = lookup.ParsePlace(place); err != nil {
		return err
	}
	input.IdempotencyKey = client.NewKey()
	reply, err := client.AddComment(ctx, r.s.API, input)
	added := reply.AddComment.Comment
	if err != nil || added == nil {
		return cmdutil.AsArgumentError(err, map[string]string{"path": "", "line": "LINE: ", "side": "pass --old: ", "body": "its text "})
	}
	// Running a corrected command again must not send its good comments twice.
	isRepeat := slices.ContainsFunc(r.ownDrafts(), func(c client.Comment) bool {
		return c.ToRef == added.ToRef && c.Path == added.Path && c.Side == added.Side && c.Line == added.Line && c.Body == added.Body
	})
	if isRepeat {
		_, err = client.DeleteComment(ctx, r.s.API, added.Id)
		return err
	}
	r.Drafts = append(r.Drafts, *added)
	return nil
}

func (r *review) send(ctx context.Context) error {
	own := r.ownDrafts()
	if _, err := client.SendComments(ctx, r.s.API, r.SessionID, client.NewKey()); err != nil && len(own) > 0 {
		return fmt.Errorf("%w; your comments are kept as drafts, and to send them: %s", err, r.s.Hint("review", "--send"))
	} else if err != nil {
		return err
	}
	r.Sent, r.Drafts = own, slices.DeleteFunc(r.Drafts, func(c client.Comment) bool { return c.Author.ID == r.viewerID })
	return r.s.Refresh(ctx)
}

func (r *review) print(p *term.Printer) {
	if len(r.Sent) > 0 {
		var places []string
		for _, c := range r.Sent {
			places = append(places, view.CommentPlace(&c))
		}
		p.Linef("Sent %s as one prompt: %s", term.Plural(len(r.Sent), "comment"), strings.Join(places, ", "))
		p.Linef("%s %s", p.Faint("To follow it:"), r.s.Hint("queue follow"))
		view.UpcomingPrompts(p, r.s.Queue, r.s.Hint)
		return
	}
	if len(r.Drafts) == 0 {
		p.Linef("No draft is waiting. To comment: %s", r.s.Hint("review", "PATH:LINE TEXT"))
	}
	for _, c := range r.Drafts {
		view.Comment(p, &c)
	}
	if own := r.ownDrafts(); len(own) > 0 {
		p.Linef("\n%s %s", p.Faint("To send your "+term.Plural(len(own), "draft")+":"), r.s.Hint("review", "--send"))
	}
}
