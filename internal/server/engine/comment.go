package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

const (
	maxComments     = 200
	maxCommentBytes = 16 << 10
	maxCodeBytes    = 2 << 10
)

// DiffSide is the version of a file in which a line is numbered.
type DiffSide string

// The sides.
const (
	OldSide DiffSide = "OLD"
	NewSide DiffSide = "NEW"
)

// LineComment is a remark on a line of a file.
type LineComment struct {
	Path string
	Side DiffSide
	// Line is 0 for a remark on the whole file.
	Line int
	// Code ends at that line.
	Code, Body string
}

func (l *LineComment) describe() string {
	place := fmt.Sprintf("%q", l.Path)
	switch {
	case l.Side == OldSide:
		place += fmt.Sprintf(", line %d before the change", l.Line)
	case l.Line > 0:
		place += fmt.Sprintf(", line %d", l.Line)
	}
	if text.Blank(l.Code) {
		return fmt.Sprintf("On %s:\n\n%s", place, l.Body)
	}
	return fmt.Sprintf("On %s, which is the last of these:\n\n%s\n\n%s", place, indent(text.Tail(l.Code, maxCodeBytes)), l.Body)
}

// Comment is a person's remark on a diff. It is deleted when it is sent, since the prompt then holds it.
type Comment struct {
	record.Row
	record.Listed
	SessionID, AuthorID id.ID
	FromRef, ToRef      string
	LineComment
	CreatedAt time.Time
}

// NewComment is a comment to add. The use case fills in its code, and the refs and the full path if the caller left those out.
type NewComment struct {
	SessionID      id.ID
	FromRef, ToRef string
	LineComment
	IdempotencyKey string
}

// Check refuses a malformed comment.
func (in NewComment) Check() error {
	switch {
	case len(in.Body) > maxCommentBytes:
		return fault.Limit("body", "may have at most 16 KiB; send longer text as a prompt")
	case in.Line < 1:
		return fault.Invalid("line", "must be 1 or more")
	case (in.FromRef == "") != (in.ToRef == ""):
		return fault.Invalid("toRef", "goes with fromRef; give both, or neither for the session's full diff")
	}
	return fault.First(checkPrompt("body", in.Body), text.CheckLine("fromRef", in.FromRef), text.CheckLine("toRef", in.ToRef))
}

func (c *Change) comments(s *Session) []*Comment {
	return matching(c, read(c, SessionComments, s.ID), func(comment *Comment) bool { return comment.SessionID == s.ID })
}

// AddComment adds a draft. It returns nil for a repeat whose comment is gone.
func (c *Change) AddComment(s *Session, in NewComment) (*Comment, error) {
	commentID, err := c.once(c.sessionKey(s, "comment", in.IdempotencyKey), func() (id.ID, error) {
		if len(c.comments(s)) >= maxComments {
			return "", fault.Limit("body", "this session has %d comments already, which is the limit; send or delete some", maxComments)
		}
		added := &Comment{
			Row: c.newRow(id.Comment, s.WorkspaceID), SessionID: s.ID, AuthorID: c.Actor.ID,
			FromRef: in.FromRef, ToRef: in.ToRef, LineComment: in.LineComment, CreatedAt: c.Now,
		}
		added.Code = text.Tail(text.Sanitize(in.Code), maxCodeBytes)
		c.insert(added)
		c.emitForSession(s, CommentsChanged, Facts{})
		return added.ID, in.Check()
	})
	if err != nil {
		return nil, err
	}
	return get(c, Comments, commentID), nil
}

// DeleteComment removes a draft.
func (c *Change) DeleteComment(s *Session, commentID id.ID) error {
	switch comment := get(c, Comments, commentID); {
	case comment == nil:
		return fault.NotFound("id", id.Comment, commentID)
	case comment.AuthorID != c.Actor.ID && !c.Actor.IsAdmin:
		return fault.Forbidden("this comment is somebody else's; only they or an admin may delete it")
	default:
		c.remove(comment)
		c.emitForSession(s, CommentsChanged, Facts{})
		return nil
	}
}

// SendComments makes one prompt of the actor's drafts. It never joins a running prompt, so that it has a diff of its own.
func (c *Change) SendComments(s *Session, key string) error {
	_, err := c.once(c.sessionKey(s, "send comments", key), func() (id.ID, error) {
		own := slices.DeleteFunc(c.comments(s), func(comment *Comment) bool { return comment.AuthorID != c.Actor.ID })
		if len(own) == 0 {
			return "", fault.Conflict("you have no comments on this session that wait to be sent; add one first")
		}
		// The first line is a syntax error to a shell, as in fixPrompt.
		paragraphs := []string{fmt.Sprintf("Address the review of your changes (%s).", english.Plural(len(own), "comment", ""))}
		for _, comment := range own {
			paragraphs = append(paragraphs, comment.describe())
			c.remove(comment)
		}
		c.emitForSession(s, CommentsChanged, Facts{})
		prompt := strings.Join(paragraphs, "\n\n")
		if checkPrompt("", prompt) != nil {
			return "", fault.Limit("sessionId", "your comments make a prompt of over 1 MiB; delete or shorten some")
		}
		if s.InTerminal || c.unfinished() != nil {
			_, err := c.AddPretask(s, NewPretask{Content: prompt})
			return s.ID, err
		}
		_, err := c.sendPrompt(s, prompt)
		return s.ID, err
	})
	return err
}
