package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// row is a line of the table. Without a peer, it has no ratio.
type row struct {
	measure, unit string
	errand        float64
	peer          string
	theirs        float64
	goal          goal
}

// goal decides whether a row meets its target. The zero goal is for a row that has no target.
type goal struct {
	text  string
	holds func(row) bool
}

func ratioAtMost(limit float64) goal {
	return goal{fmt.Sprintf("ratio ≤ %g", limit), func(r row) bool { return r.errand <= limit*r.theirs }}
}

func ratioAtLeast(limit float64) goal {
	return goal{fmt.Sprintf("ratio ≥ %g", limit), func(r row) bool { return r.errand >= limit*r.theirs }}
}

// atMost is a goal for Errand's own figure.
func atMost(limit float64, unit string) goal {
	return goal{fmt.Sprintf("≤ %g %s", limit, unit), func(r row) bool { return r.errand <= limit }}
}

// printTable gives each measure one line: the figures of its median run, and the ratio of every run.
func printTable(rows []row) {
	fmt.Println("| Measure | Errand | Beside | Ratio | Goal | Holds |\n|---|--:|---|--:|---|---|")
	for len(rows) > 0 {
		first := rows[0]
		isSame := func(r row) bool { return r.measure == first.measure && r.peer == first.peer }
		fmt.Println(line(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !isSame(r) })))
		rows = slices.DeleteFunc(rows, isSame)
	}
}

func line(runs []row) string {
	var beside, holds string
	var ratios []string
	for _, r := range runs {
		if r.peer != "" {
			ratios = append(ratios, figure(r.errand/r.theirs, ""))
		}
	}
	slices.SortFunc(runs, func(a, b row) int { return cmp.Compare(a.errand/cmp.Or(a.theirs, 1), b.errand/cmp.Or(b.theirs, 1)) })
	r := runs[len(runs)/2]
	if r.peer != "" {
		beside = r.peer + ": " + figure(r.theirs, r.unit)
	}
	if r.goal.holds != nil {
		if holds = "yes"; slices.ContainsFunc(runs, func(run row) bool { return !run.goal.holds(run) }) {
			holds = "**no**"
		}
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", r.measure, figure(r.errand, r.unit), beside, strings.Join(ratios, ", "), r.goal.text, holds)
}

func figure(value float64, unit string) string {
	text := fmt.Sprintf("%.2f", value)
	if value >= 100 {
		text = humanize.Commaf(math.Round(value))
	} else if value >= 10 {
		text = fmt.Sprintf("%.1f", value)
	}
	return strings.TrimSpace(text + " " + unit)
}
