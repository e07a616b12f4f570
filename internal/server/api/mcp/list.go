package mcp

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
)

var (
	listBotsTool = newTool("list_bots", "List bots", reads,
		`Lists the bots that can be given a task.`,
		(*call).listBots)
	listTasksTool = newTool("list_tasks", "List tasks", reads,
		`Lists tasks, newest first, 50 at a time. To find those that wait for a person, ask for the status PENDING_ACTION.`,
		(*call).listTasks)
)

type botView struct {
	ID   id.ID  `json:"id"`
	Name string `json:"name"`
}

type botList struct {
	Bots []botView `json:"bots"`
}

func (c *call) listBots(ctx context.Context, _ struct{}) (*botList, error) {
	bots, err := c.Accounts.ListBots(ctx)
	return &botList{mapped(bots, func(b *engine.Bot) botView { return botView{b.ID, b.Name} })}, err
}

type listTasksInput struct {
	Status []engine.Status `json:"status,omitempty" jsonschema:"Only tasks with one of these."`
	BotID  id.ID           `json:"botId,omitempty" jsonschema:"Only this bot's."`
	Search string          `json:"search,omitempty" jsonschema:"Text in the title or the description."`
	Cursor record.Cursor   `json:"cursor,omitempty" jsonschema:"An earlier result's nextCursor."`
}

type taskView struct {
	ID        id.ID         `json:"id"`
	Title     string        `json:"title"`
	Status    engine.Status `json:"status"`
	BotID     id.ID         `json:"botId"`
	Project   string        `json:"project,omitempty"`
	UpdatedAt time.Time     `json:"updatedAt"`
	After     []id.ID       `json:"after,omitempty" jsonschema:"The tasks that it waits for."`
}

func viewTask(t *engine.Task) taskView {
	return taskView{t.ID, t.Title, t.Status, t.BotID, t.Project, t.UpdatedAt.UTC(), t.After}
}

type taskList struct {
	Tasks      []taskView    `json:"tasks"`
	NextCursor record.Cursor `json:"nextCursor,omitempty" jsonschema:"Present if there are more."`
}

func (c *call) listTasks(ctx context.Context, in listTasksInput) (*taskList, error) {
	found, err := c.Tasks.List(ctx, query.Filter{Status: in.Status, BotID: in.BotID, Search: in.Search}, query.ByCreation, keyset.Request{Size: manyItems, After: in.Cursor})
	if err != nil {
		return nil, renameField(err, "after", "cursor")
	}
	list := &taskList{Tasks: mapped(found.Nodes, viewTask)}
	if found.Info.HasNextPage {
		list.NextCursor = found.Info.EndCursor
	}
	return list, nil
}
