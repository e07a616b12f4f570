package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/store"
)

// CreateChild adds a child task for an execution's agent.
func (s *Service) CreateChild(ctx context.Context, in engine.NewChild) (*query.ChildTask, error) {
	var childID id.ID
	e, err := s.reportOn(ctx, in.ExecutionID, store.ForSession, func(c *engine.Change, e *engine.Execution) (err error) {
		childID, err = c.CreateChild(e, in)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.Child(ctx, e.SessionID, "idempotencyKey", childID)
}

// Child returns one of a session's child tasks. field is the input that named it.
func (s *Service) Child(ctx context.Context, sessionID id.ID, field string, taskID id.ID) (*query.ChildTask, error) {
	children, err := s.Children(ctx, []id.ID{sessionID})
	for _, child := range children[sessionID] {
		if child.ID == taskID {
			return child, nil
		}
	}
	return nil, fault.First(err, fault.New(fault.CodeNotFound, field, "names no child task of this session; list them to see their ids"))
}

// SubmitVerdict records a reviewer's verdict. Each comment must be on a file of the reviewed diff.
func (s *Service) SubmitVerdict(ctx context.Context, in engine.NewVerdict) (*engine.Execution, error) {
	_, err := auth.Bot(ctx)
	if err = fault.First(err, in.Check()); err != nil {
		return nil, err
	}
	e, err := find(ctx, s.Executions, "executionId", id.Execution, in.ExecutionID)
	if err == nil && len(in.Comments) > 0 {
		err = s.quoteReviewedCode(ctx, e.SessionID, in.Comments)
	}
	if err != nil {
		return nil, err
	}
	return s.reportOn(ctx, e.ID, store.ForSession, func(c *engine.Change, e *engine.Execution) error { return c.SubmitVerdict(e, in) })
}

// quoteReviewedCode gives each comment its file's whole path, and its code if the diff shows that.
func (s *Service) quoteReviewedCode(ctx context.Context, sessionID id.ID, comments []*engine.LineComment) error {
	diffIDs, err := s.ReviewedDiffIDs(ctx, []id.ID{sessionID})
	if err != nil {
		return err
	}
	diffs, err := s.Diffs.Diffs(ctx, []id.ID{diffIDs[sessionID]}, nil)
	diff := diffs[diffIDs[sessionID]]
	if diff == nil {
		return fault.First(err, fault.Conflict("there is no diff to comment on: this task is not a review that is still awaited"))
	}
	for _, comment := range comments {
		file, err := s.onlyFile(ctx, diff, comment.Path)
		if err != nil {
			return err
		}
		comment.Path = file.Path
		if comment.Code, _, err = s.shownCode(ctx, file, *comment); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) handleStopChild(ctx context.Context, taskID id.ID) error {
	return s.ifTaskExists(ctx, server, taskID, nil, (*engine.Change).StopForParent)
}
