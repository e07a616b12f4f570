package client

import (
	"context"
	"iter"
	"math"
)

const (
	maxPage = 200
	// NoLimit makes [Gather] read every page.
	NoLimit = math.MaxInt
)

// Tasks returns the newest tasks that match, at most limit of them, and how many match in all.
func (c *Client) Tasks(ctx context.Context, filter TaskFilter, limit int) (tasks []Task, total int, err error) {
	tasks, err = Gather(limit, func(first int, after *string) ([]Task, Page, error) {
		reply, err := ListTasks(ctx, c, filter, first, after)
		if err != nil {
			return nil, Page{}, err
		}
		total = reply.Tasks.TotalCount
		return reply.Tasks.Nodes, reply.Tasks.PageInfo, nil
	})
	return tasks, total, err
}

// Questions returns the pending questions, oldest first: one task's, or with a nil taskID all of them.
func (c *Client) Questions(ctx context.Context, taskID *string) ([]Question, error) {
	return Gather(NoLimit, func(first int, after *string) ([]Question, Page, error) {
		reply, err := ListQuestions(ctx, c, taskID, first, after)
		if err != nil {
			return nil, Page{}, err
		}
		return reply.Interventions.Nodes, reply.Interventions.PageInfo, nil
	})
}

// Files returns an execution's deliverables, oldest first.
func (c *Client) Files(ctx context.Context, executionID string) ([]File, error) {
	return Gather(NoLimit, func(_ int, after *string) ([]File, Page, error) {
		reply, err := ListFiles(ctx, c, executionID, after)
		if err != nil || reply.Execution == nil {
			return nil, Page{}, err
		}
		return reply.Execution.Deliverables.Nodes, reply.Execution.Deliverables.PageInfo, nil
	})
}

// Messages yields an execution's messages, oldest first. It stops after yielding an error.
func (c *Client) Messages(ctx context.Context, executionID string) iter.Seq2[Message, error] {
	return paginate(NoLimit, func(first int, after *string) ([]Message, Page, error) {
		reply, err := ListMessages(ctx, c, executionID, first, after)
		if err != nil || reply.Execution == nil {
			return nil, Page{}, err
		}
		return reply.Execution.Messages.Nodes, reply.Execution.Messages.PageInfo, nil
	})
}

// PromptMessages is like [Client.Messages], for the messages of one subtask.
func (c *Client) PromptMessages(ctx context.Context, subtaskID string) iter.Seq2[Message, error] {
	return paginate(NoLimit, func(first int, after *string) ([]Message, Page, error) {
		reply, err := ListPromptMessages(ctx, c, subtaskID, first, after)
		if err != nil || reply.Subtask == nil {
			return nil, Page{}, err
		}
		return reply.Subtask.Messages.Nodes, reply.Subtask.Messages.PageInfo, nil
	})
}

// Pager reads the page after a cursor. It must return at most first entries if the caller has a limit, or if the
// entries may be large.
type Pager[T any] func(first int, after *string) ([]T, Page, error)

// paginate yields up to limit entries. It reads the first page even if limit is 0, since that page has the total count.
// It halves the page size for as long as the server rejects a page as too large.
func paginate[T any](limit int, read Pager[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for left, size, page := limit, maxPage, (Page{HasNextPage: true}); page.HasNextPage; {
			size = min(size, left)
			nodes, next, err := read(size, page.EndCursor)
			if Is(err, LimitExceeded) && size > 1 {
				size /= 2
				continue
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, node := range nodes {
				if !yield(node, nil) {
					return
				}
			}
			if left, page = left-len(nodes), next; left <= 0 {
				return
			}
		}
	}
}

// Gather reads pages until it has limit entries, or all. It never returns a nil list, which JSON would print as null.
func Gather[T any](limit int, read Pager[T]) ([]T, error) {
	all := []T{}
	for node, err := range paginate(limit, read) {
		if err != nil {
			return nil, err
		}
		all = append(all, node)
	}
	return all, nil
}
