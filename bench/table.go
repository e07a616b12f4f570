package main

import (
	"fmt"
	"math"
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

func printTable(rows []row) {
	fmt.Println("| Measure | Errand | Beside | Ratio | Goal | Holds |\n|---|--:|---|--:|---|---|")
	for _, r := range rows {
		var beside, ratio, holds string
		if r.peer != "" {
			beside, ratio = r.peer+": "+figure(r.theirs, r.unit), figure(r.errand/r.theirs, "")
		}
		if r.goal.holds != nil {
			if holds = "**no**"; r.goal.holds(r) {
				holds = "yes"
			}
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.measure, figure(r.errand, r.unit), beside, ratio, r.goal.text, holds)
	}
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
