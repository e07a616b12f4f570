// Package metrics counts what one process does, for Prometheus. No label names a workspace, a person or a task.
package metrics

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/infra/job"
)

// Metrics holds one process's metrics.
type Metrics struct {
	registry *prometheus.Registry

	requests, operations, jobs *prometheus.CounterVec
	operationTime, jobTime     *prometheus.HistogramVec
	subscriptions              prometheus.Gauge
	deliveries                 prometheus.Counter
}

// New returns metrics that also read the sources when they are scraped.
func New(sources Sources) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewDBStatsCollector(sources.DB.DB.DB, "errand"), sources)

	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return add.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 3, 10)}, labels)
	}
	return &Metrics{
		registry:      registry,
		requests:      counter("errand_http_requests_total", "HTTP requests that have ended.", "route", "status"),
		operations:    counter("errand_operations_total", "GraphQL operations, by first root field and first error.", "field", "code"),
		operationTime: seconds("errand_operation_seconds", "The time of queries and mutations, and of starting subscriptions.", "field"),
		jobs:          counter("errand_jobs_total", "Runs of background jobs.", "kind", "code"),
		jobTime:       seconds("errand_job_seconds", "The time of runs of background jobs.", "kind"),
		subscriptions: add.NewGauge(prometheus.GaugeOpts{Name: "errand_subscriptions", Help: "Open subscriptions."}),
		deliveries:    add.NewCounter(prometheus.CounterOpts{Name: "errand_deliveries_total", Help: "Events sent to subscribers."}),
	}
}

// Handler serves the metrics. It checks no token.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// Request counts an HTTP request by its route's pattern.
func (m *Metrics) Request(route string, status int) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
}

// Operation counts a GraphQL operation. The field is one of the schema's, or empty if it was refused before that was known.
func (m *Metrics) Operation(field string, code fault.Code, took time.Duration) {
	m.operations.WithLabelValues(field, cmp.Or(string(code), "OK")).Inc()
	m.operationTime.WithLabelValues(field).Observe(took.Seconds())
}

// Subscribed counts a subscription until end is called.
func (m *Metrics) Subscribed() (end func()) {
	m.subscriptions.Inc()
	return m.subscriptions.Dec
}

// Delivered counts an event that was sent to a subscriber.
func (m *Metrics) Delivered() { m.deliveries.Inc() }

// Job counts a run of a job.
func (m *Metrics) Job(kind job.Kind, took time.Duration, err error) {
	code := "OK"
	if err != nil {
		code = string(fault.From(err).Code)
	}
	m.jobs.WithLabelValues(string(kind), code).Inc()
	m.jobTime.WithLabelValues(string(kind)).Observe(took.Seconds())
}
