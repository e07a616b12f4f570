package mcp

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/summary"
)

var getReportTool = newTool("get_report", "Get the report", reads,
	`Returns what needs a person now, and how each recent prompt went, over all tasks.`,
	(*call).getReport)

type getReportInput struct {
	Since  string        `json:"since,omitempty" jsonschema:"A time such as 2030-01-31T18:00:00Z. By default 24 hours ago."`
	Cursor record.Cursor `json:"cursor,omitempty" jsonschema:"An earlier result's nextCursor. Pass its since too."`
}

func (c *call) getReport(ctx context.Context, in getReportInput) (*summary.Report, error) {
	var since *time.Time
	if in.Since != "" {
		parsed, err := time.Parse(time.RFC3339, in.Since)
		if err != nil {
			return nil, fault.Invalid("since", "%.64q is not a time with a zone; write it as 2030-01-31T18:00:00Z", in.Since)
		}
		since = &parsed
	}
	report, err := summary.ReadReport(ctx, c.Tasks, since, keyset.Request{Size: manyItems, After: in.Cursor})
	return report, renameField(err, "after", "cursor")
}
