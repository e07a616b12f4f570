package workspace

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/clitest"
)

func TestUsagePeriodIsWholeDaysOfItsZone(t *testing.T) {
	zone, err := time.LoadLocation("America/Santiago")
	require.NoError(t, err)
	period := func(flags ...string) string {
		from, to, err := periodOf(clitest.Parse(t, NewUsage(), flags...), time.Date(2024, 7, 30, 23, 30, 0, 0, zone))
		if err != nil {
			return err.Error()
		}
		return from.Format(time.DateTime) + " " + to.Format(time.DateTime)
	}
	assert.Equal(t, "2024-07-01 00:00:00 2024-07-31 00:00:00", period())
	assert.Equal(t, "2024-09-08 01:00:00 2024-09-09 00:00:00", period("--to=2024-09-08", "--days=1"), "that day has no midnight")
	assert.Contains(t, period("--from=2024-08-01"), "is after the period's last day")
	assert.Contains(t, period("--from=2024-07-01", "--days=3"), "pass one")
}

func TestUsageTotalKeepsAnUnknownCostApartFromNone(t *testing.T) {
	total := func(costs ...*float64) *float64 {
		rows, r := make([]client.UsageRow, len(costs)), &usageReport{}
		for i, cost := range costs {
			rows[i].Usage.CostUsd = cost
		}
		r.setRows(rows)
		return r.Total.Usage.CostUsd
	}
	assert.Nil(t, total(nil, nil))
	assert.Equal(t, new(0.3), total(new(0.1), nil, new(0.2)))
	assert.Equal(t, []string{"not reported", "$0.00", "<$0.01", "$1,234.50"}, []string{dollars(nil), dollars(new(0.0)), dollars(new(0.001)), dollars(new(1234.5))})
}
