package task

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/patchlines"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
)

// quotedLines is how many lines a comment's code has, at most.
const quotedLines = 4

// AddComment adds a draft on a line of one of a session's diffs, with that line's code.
func (s *Service) AddComment(ctx context.Context, in engine.NewComment) (*engine.Comment, error) {
	session, err := findAsMember(ctx, s.Sessions, "sessionId", id.Session, in.SessionID)
	if err = fault.First(err, in.Check()); err != nil {
		return nil, err
	}
	diff, err := s.commentedDiff(ctx, session, in)
	if err != nil {
		return nil, err
	}
	file, err := s.onlyFile(ctx, diff, in.Path)
	if err != nil {
		return nil, err
	}
	in.FromRef, in.ToRef, in.Path = diff.FromRef, diff.ToRef, file.Path
	if in.Code, err = s.codeAt(ctx, file, in); err != nil {
		return nil, err
	}
	return inSession(ctx, s, "sessionId", in.SessionID, func(c *engine.Change, session *engine.Session) (*engine.Comment, error) {
		return c.AddComment(session, in)
	})
}

func (s *Service) commentedDiff(ctx context.Context, session *engine.Session, in engine.NewComment) (*diffstore.Diff, error) {
	if in.ToRef != "" {
		diff, err := s.Diffs.Between(ctx, session.ID, in.FromRef, in.ToRef)
		if diff == nil && err == nil {
			err = fault.New(fault.CodeConflict, "toRef", "this diff has been replaced by a newer one; read that, and comment there")
		}
		return diff, err
	}
	diffs, err := s.Diffs.Diffs(ctx, []id.ID{session.DiffID}, nil)
	if diffs[session.DiffID] == nil && err == nil {
		err = fault.Conflict("this session has no diff to comment on yet")
	}
	return diffs[session.DiffID], err
}

// onlyFile returns the one file of a diff that a typed path refers to.
func (s *Service) onlyFile(ctx context.Context, diff *diffstore.Diff, path string) (*diffstore.FileDiff, error) {
	if _, err := diffstore.ParsePath(path); err != nil {
		return nil, err
	}
	if exact, err := s.Diffs.FileIn(ctx, []id.ID{diff.ID}, path); err != nil || exact[diff.ID] != nil {
		return exact[diff.ID], err
	}
	pages, err := s.Diffs.Files(ctx, []*diffstore.Diff{diff}, path, keyset.Request{Size: 2})
	if err != nil {
		return nil, err
	}
	switch files := pages[diff.ID].Nodes; len(files) {
	case 0:
		return nil, fault.Invalid("path", "%.200q is not in this diff; name a file that changed", path)
	case 1:
		return files[0], nil
	default:
		return nil, fault.Invalid("path", "%.200q matches several files, such as %q and %q; give a file's whole path", path, files[0].Path, files[1].Path)
	}
}

// shownCode returns a comment's line with those before it, if the file's patch shows that line.
func (s *Service) shownCode(ctx context.Context, file *diffstore.FileDiff, in engine.LineComment) (_ string, isShown bool, err error) {
	patches, err := s.Diffs.FilePatches(ctx, []*diffstore.FileDiff{file})
	shown := map[int]string{}
	for _, line := range patchlines.Parse(patches[file.Key()]) {
		if in.Side == engine.OldSide && line.Kind != patchlines.Added {
			shown[line.Old] = line.Text
		} else if in.Side != engine.OldSide && line.Kind != patchlines.Deleted {
			shown[line.New] = line.Text
		}
	}
	var code []string
	for number := in.Line; len(code) < quotedLines; number-- {
		line, isShown := shown[number]
		if !isShown {
			break
		}
		code = slices.Insert(code, 0, line)
	}
	return strings.Join(code, "\n"), len(code) > 0, err
}

// codeAt is shownCode, but asks the runner for the file if the patch does not show the line.
func (s *Service) codeAt(ctx context.Context, file *diffstore.FileDiff, in engine.NewComment) (string, error) {
	if code, isShown, err := s.shownCode(ctx, file, in.LineComment); isShown || err != nil {
		return code, err
	}
	switch {
	case file.IsBinary:
		return "", fault.Invalid("path", "%q is a binary file, which has no lines; send a prompt about it instead", file.Path)
	case in.Side == engine.OldSide:
		return "", fault.Invalid("line", "%d is not among the old lines that this diff shows of %q; name one that is", in.Line, file.Path)
	case file.Change == diffstore.Deleted:
		return "", fault.Invalid("side", "%q was deleted, so it has only old lines; comment on one of those", file.Path)
	}
	whole, err := s.FileText(ctx, in.SessionID, in.ToRef, file.Path)
	if err != nil {
		return "", err
	}
	lines := slices.Collect(strings.Lines(whole))
	if in.Line > len(lines) {
		return "", fault.Invalid("line", "%q ends at line %d; name a line up to that", file.Path, len(lines))
	}
	return strings.TrimRight(strings.Join(lines[max(0, in.Line-quotedLines):in.Line], ""), "\r\n"), nil
}

// DeleteComment removes a draft.
func (s *Service) DeleteComment(ctx context.Context, commentID id.ID) error {
	comment, err := findAsMember(ctx, s.Comments, "id", id.Comment, commentID)
	if err == nil {
		_, err = s.changeSession(ctx, "id", comment.SessionID, func(c *engine.Change, session *engine.Session) error { return c.DeleteComment(session, commentID) })
	}
	return err
}

// SendComments gives the agent the caller's drafts as one prompt.
func (s *Service) SendComments(ctx context.Context, sessionID id.ID, idempotencyKey string) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", sessionID, func(c *engine.Change, session *engine.Session) error { return c.SendComments(session, idempotencyKey) })
}
