package client

import (
	"context"
	"iter"
)

// Tasks returns the newest tasks that match, at most limit of them, and how many match in all.
func (c *Client) Tasks(ctx context.Context, filter TaskFilter, limit int) (tasks []Task, total int, err error) {
	const maxPage = 200
	read := 0
	tasks, err = collect(func(after *string) ([]Task, Page, error) {
		reply, err := ListTasks(ctx, c, filter, min(limit-read, maxPage), after)
		if err != nil {
			return nil, Page{}, err
		}
		page := reply.Tasks.PageInfo
		read, total = read+len(reply.Tasks.Nodes), reply.Tasks.TotalCount
		page.HasNextPage = page.HasNextPage && read < limit
		return reply.Tasks.Nodes, page, nil
	})
	return tasks, total, err
}

// Questions returns the pending questions, oldest first: one task's, or with a nil taskID all of them.
func (c *Client) Questions(ctx context.Context, taskID *string) ([]Question, error) {
	return collect(func(after *string) ([]Question, Page, error) {
		reply, err := ListQuestions(ctx, c, taskID, after)
		if err != nil {
			return nil, Page{}, err
		}
		return reply.Interventions.Nodes, reply.Interventions.PageInfo, nil
	})
}

// Files returns an execution's deliverables, oldest first.
func (c *Client) Files(ctx context.Context, executionID string) ([]File, error) {
	return collect(func(after *string) ([]File, Page, error) {
		reply, err := ListFiles(ctx, c, executionID, after)
		if err != nil || reply.Execution == nil {
			return nil, Page{}, err
		}
		return reply.Execution.Deliverables.Nodes, reply.Execution.Deliverables.PageInfo, nil
	})
}

// Messages yields an execution's channel, oldest first. An error is the last thing that it yields.
func (c *Client) Messages(ctx context.Context, executionID string) iter.Seq2[Message, error] {
	return walk(func(after *string) ([]Message, Page, error) {
		reply, err := ListMessages(ctx, c, executionID, after)
		if err != nil || reply.Execution == nil {
			return nil, Page{}, err
		}
		return reply.Execution.Messages.Nodes, reply.Execution.Messages.PageInfo, nil
	})
}

type pager[T any] func(after *string) ([]T, Page, error)

func walk[T any](read pager[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page := (Page{HasNextPage: true}); page.HasNextPage; {
			nodes, next, err := read(page.EndCursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, node := range nodes {
				if !yield(node, nil) {
					return
				}
			}
			page = next
		}
	}
}

// collect never returns a nil list, which JSON would print as null.
func collect[T any](read pager[T]) ([]T, error) {
	all := []T{}
	for node, err := range walk(read) {
		if err != nil {
			return nil, err
		}
		all = append(all, node)
	}
	return all, nil
}
