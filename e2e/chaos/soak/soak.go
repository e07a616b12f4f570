//go:build linux

// Package soak samples the metrics of a cluster's servers and workers, and reports whether their resource use stays
// flat.
package soak

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/e2e/chaos/cluster"
)

const (
	samples = 240
	mib     = 1 << 20
)

// gauge is a metric, with how far its late median may exceed its early one: by a fraction or by a fixed slack,
// whichever is larger.
type gauge struct {
	metric, label      string
	unit, share, slack float64
}

var gauges = []gauge{
	{"go_memstats_heap_inuse_bytes", "Heap, MiB", mib, 0.15, 3},
	{"process_resident_memory_bytes", "Resident, MiB", mib, 0.10, 6},
	{"go_goroutines", "Goroutines", 1, 0.10, 10},
	{"process_open_fds", "Open files and sockets", 1, 0.10, 10},
	{"go_sql_open_connections", "Connections to PostgreSQL", 1, 0, 6},
}

// Series is one gauge of one process, sampled at even intervals.
type Series struct {
	Process string
	gauge
	values []float64
}

// Sample reads each server's and worker's metrics repeatedly for a period.
func Sample(ctx context.Context, c *cluster.Cluster, d time.Duration) ([]Series, error) {
	var all []Series
	nodes := c.Nodes()
	for _, n := range nodes {
		for _, g := range gauges {
			all = append(all, Series{Process: n.Name, gauge: g})
		}
	}
	ticker := time.NewTicker(d / samples)
	defer ticker.Stop()
	// A busy machine gives fewer samples, but each quarter needs one.
	for began, taken := time.Now(), 0; time.Since(began) < d || taken < 4; taken++ {
		<-ticker.C
		for i, n := range nodes {
			metrics, err := scrape(ctx, n.Addr(), c.MetricsToken)
			if err != nil {
				return nil, fmt.Errorf("read the metrics of %s: %w", n.Name, err)
			}
			for k, g := range gauges {
				value, ok := metrics[g.metric]
				if !ok {
					return nil, fmt.Errorf("%s has no metric %s", n.Name, g.metric)
				}
				s := &all[i*len(gauges)+k]
				s.values = append(s.values, value/g.unit)
			}
		}
	}
	return all, nil
}

// scrape returns each metric's sum over its labels.
func scrape(ctx context.Context, addr, token string) (map[string]float64, error) {
	if addr == "" {
		return nil, errors.New("it is not listening")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %s", res.Status)
	}
	metrics, lines := map[string]float64{}, bufio.NewScanner(res.Body)
	for lines.Scan() {
		line := lines.Text()
		if value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64); err == nil {
			metrics[line[:max(strings.IndexAny(line, "{ "), 0)]] += value
		}
	}
	return metrics, lines.Err()
}

// medians returns the medians of the second and the last quarter of the series. The first quarter is warm-up.
func (s Series) medians() (early, late float64) {
	quarter := len(s.values) / 4
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	return median(s.values[quarter : 2*quarter]), median(s.values[3*quarter:])
}

// Judge writes the series as a Markdown table, and reports whether all are flat.
func Judge(w io.Writer, all []Series) (flat bool) {
	flat = true
	fmt.Fprint(w, "| Process | Gauge | Early | Late | Allowed | Flat |\n|---|---|---|---|---|---|\n")
	for _, s := range all {
		early, late := s.medians()
		allowed, verdict := early+max(early*s.share, s.slack), "yes"
		if late > allowed {
			flat, verdict = false, "NO"
		}
		fmt.Fprintf(w, "| %s | %s | %.1f | %.1f | %.1f | %s |\n", s.Process, s.label, early, late, allowed, verdict)
	}
	return flat
}
