//go:build linux

package chaos

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/history"
)

// shown is how many violations of each kind are printed in full.
const shown = 3

// String gives the run's figures in a line, and then any violations and where the evidence is.
func (r *Result) String() string {
	var out strings.Builder
	t := check.Count(r.History)
	fmt.Fprintf(&out, "seed %d: %d executions, %d landings, %d faults, %d writes, %d events, %d violations",
		r.History.Seed, t.Executions, t.Landings, len(r.History.Faults), t.Writes, t.Events, len(r.Violations))
	byKind := map[check.Kind]int{}
	for _, v := range r.Violations {
		if byKind[v.Kind]++; byKind[v.Kind] <= shown {
			fmt.Fprintf(&out, "\n  %s", v)
		}
	}
	if len(byKind) > 0 {
		fmt.Fprintf(&out, "\n  in all: %v\n  history.json and the logs are in %s", byKind, r.Dir)
	}
	return out.String()
}

// PrintTotals writes the sums of some runs as Markdown tables.
func PrintTotals(w io.Writer, results []*Result) {
	var (
		histories          []*history.History
		faults, violations int
	)
	for _, r := range results {
		histories, faults, violations = append(histories, r.History), faults+len(r.History.Faults), violations+len(r.Violations)
	}
	t := check.Count(histories...)
	fmt.Fprint(w, "\n| Fault | Took effect |\n|---|---|\n")
	for _, kind := range slices.Sorted(maps.Keys(t.Faults)) {
		fmt.Fprintf(w, "| `%s` | %d |\n", kind, t.Faults[kind])
	}
	fmt.Fprint(w, "\n| What | In all |\n|---|---|\n")
	for _, row := range []struct {
		what  string
		count int
	}{
		{"Seeds", len(results)},
		{"Executions", t.Executions},
		{"Executions that lost their lease or their runner", t.Lapsed},
		{"Executions that a runner completed by a carry-over", t.CarriedOver},
		{"Faults", faults},
		{"Writes", t.Writes},
		{"Writes that were sent more than once", t.Repeated},
		{"Writes whose outcome their client never learnt", t.Unknown},
		{"Answers that reached an agent", t.Answers},
		{"Scheduled occurrences that ran", t.Slots},
		{"Uploads", t.Files},
		{"Events", t.Events},
		{"Events seen by subscribers", t.Delivered},
		{"Resumptions by cursor", t.Resumptions},
		{"Executions in a git repository", t.InRepository},
		{"Fixes after a failed check", t.Fixes},
		{"Landings: merges and pushes", t.Landings},
		{"Attempts at landing that failed", t.LandingsRepeated},
		{"Pull requests", t.PullRequests},
		{"Tasks that waited for another", t.Dependents},
		{"Child tasks", t.Children},
		{"Deliveries to a trigger", t.Deliveries},
		{"Edits by a person in the same folder", t.Edits},
		{"Landings and prompts that a person had to start again", t.Retries},
		{"Violations", violations},
	} {
		fmt.Fprintf(w, "| %s | %d |\n", row.what, row.count)
	}
}
