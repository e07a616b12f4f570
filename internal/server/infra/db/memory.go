package db

import (
	"context"
	"database/sql/driver"

	"github.com/errand/errand/internal/server/infra/memlimit"
)

// Each row that is read outside a transaction is charged to its request's memory budget, so that no query can load more than that.
// Reads in a transaction are free: the caller does not choose how much a rule reads, and the rule must be able to finish.

// columnCost is the memory that a value takes in a record, besides its text.
const columnCost = 16

func chargeRow(ctx context.Context, values [][]byte) error {
	cost := len(values) * columnCost
	for _, value := range values {
		cost += len(value)
	}
	return memlimit.Spend(ctx, cost)
}

// chargedRows charges the rows that bun reads.
type chargedRows struct {
	driver.Rows
	ctx context.Context
}

func (r chargedRows) Next(values []driver.Value) error {
	if err := r.Rows.Next(values); err != nil {
		return err
	}
	cost := len(values) * columnCost
	for _, value := range values {
		switch value := value.(type) {
		case string:
			cost += len(value)
		case []byte:
			cost += len(value)
		}
	}
	return memlimit.Spend(r.ctx, cost)
}
