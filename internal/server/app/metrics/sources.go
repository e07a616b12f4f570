package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/memlimit"
	"github.com/errand/errand/internal/server/task"
)

const scrapeTimeout = 3 * time.Second

// Sources are the values that are read at each scrape.
type Sources struct {
	DB     *db.DB
	Jobs   *job.Outbox
	Tasks  *task.Service
	Memory *memlimit.Pool
	// CheckPostgres and CheckRedis fail while their service cannot be used.
	CheckPostgres, CheckRedis func(context.Context) error
}

var (
	serviceUp   = prometheus.NewDesc("errand_service_up", "Whether this process can use the service.", []string{"service"}, nil)
	memoryTaken = prometheus.NewDesc("errand_request_memory_bytes", "The memory that large requests are counted as holding.", nil, nil)
	memorySize  = prometheus.NewDesc("errand_request_memory_limit_bytes", "The memory that large requests may hold.", nil, nil)
	jobsDue     = prometheus.NewDesc("errand_jobs_due", "The installation's jobs that are due and not done.", nil, nil)
	jobsLate    = prometheus.NewDesc("errand_jobs_late_seconds", "How long the oldest of them has been due.", nil, nil)
	executions  = prometheus.NewDesc("errand_executions", "The installation's unfinished executions.", []string{"status"}, nil)
)

// Describe implements prometheus.Collector.
func (Sources) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{serviceUp, memoryTaken, memorySize, jobsDue, jobsLate, executions} {
		out <- desc
	}
}

// Collect omits what it cannot read, so that the other metrics are still available during an outage.
func (s Sources) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	up := func(err error) float64 {
		if err != nil {
			return 0
		}
		return 1
	}
	gauge(memoryTaken, float64(s.Memory.Taken()))
	gauge(memorySize, float64(s.Memory.Size()))
	gauge(serviceUp, up(s.CheckRedis(ctx)), "redis")
	gauge(serviceUp, up(s.CheckPostgres(ctx)), "postgres")
	if due, oldest, err := s.Jobs.Backlog(ctx); err == nil {
		gauge(jobsDue, float64(due))
		gauge(jobsLate, oldest.Seconds())
	}
	if counts, err := s.Tasks.Unfinished(ctx); err == nil {
		for status, count := range counts {
			gauge(executions, float64(count), string(status))
		}
	}
}
