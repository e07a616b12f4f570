package task

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// prompts are a task's initial pretasks. They can be megabytes, so they are read apart from it.
type prompts []string

// Value implements driver.Valuer.
func (p prompts) Value() (driver.Value, error) { return db.ValueJSON(append([]string{}, p...)) }

// Scan implements sql.Scanner.
func (p *prompts) Scan(src any) error { return db.ScanJSON(src, p) }

func (p prompts) check() error {
	if len(p) > maxPretasks {
		return fault.Limit("initialPretasks", "may hold at most %d, as a queue does", maxPretasks)
	}
	for i, prompt := range p {
		if err := checkPrompt(fmt.Sprintf("initialPretasks[%d]", i), prompt); err != nil {
			return err
		}
	}
	return nil
}

// InitialPretasks returns the prompts that are queued in each new session of each task. An execution's secret gets none.
func (s *Service) InitialPretasks(ctx context.Context, taskIDs []id.ID) (map[id.ID][]string, error) {
	caller, err := auth.From(ctx)
	if err != nil || caller.ExecutionID != "" {
		return nil, err
	}
	q := whereIn(tasksOf, "id", taskIDs)(s.db, caller)
	rows, err := db.All[struct {
		ID              id.ID
		InitialPretasks prompts
	}](ctx, q.Column("id", "initial_pretasks"))
	found := make(map[id.ID][]string, len(rows))
	for _, row := range rows {
		found[row.ID] = row.InitialPretasks
	}
	return found, err
}

func (c *change) initialPretasks(ctx context.Context) (stored prompts, err error) {
	err = c.QueryRowContext(ctx, "SELECT initial_pretasks FROM tasks WHERE id = ?", c.task.ID).Scan(&stored)
	return stored, err
}

// replaceInitialPretasks does nothing if the wanted ones are nil, or the same.
func (c *change) replaceInitialPretasks(ctx context.Context, wanted *[]string) (replaced bool, err error) {
	if wanted == nil {
		return false, nil
	}
	stored, err := c.initialPretasks(ctx)
	if err = fault.First(err, prompts(*wanted).check()); err != nil || slices.Equal(stored, *wanted) {
		return false, err
	}
	_, err = c.ExecContext(ctx, "UPDATE tasks SET initial_pretasks = ? WHERE id = ?", prompts(*wanted), c.task.ID)
	return true, err
}

func (c *change) queueInitialPretasks(ctx context.Context) error {
	initial, err := c.initialPretasks(ctx)
	if len(initial) == 0 {
		return err
	}
	added := make([]*Pretask, len(initial))
	for i, prompt := range initial {
		added[i] = c.newPretask(prompt)
		added[i].FromTask = true
	}
	return c.insert(ctx, nil, 0, added)
}
