package cli

import (
	"slices"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/history/importer"
)

// importReport is what an import prints. Scripts depend on its JSON.
type importReport struct {
	Imported      int               `json:"imported"`
	Unchanged     int               `json:"unchanged"`
	Skipped       int               `json:"skipped"`
	Places        []place           `json:"places"`
	Conversations []importer.Result `json:"conversations"`
}

func newImportReport(places []place, results []importer.Result) *importReport {
	counts := map[importer.Status]int{}
	for _, result := range results {
		counts[result.Status]++
	}
	return &importReport{
		Imported: counts[importer.Imported], Unchanged: counts[importer.Unchanged], Skipped: counts[importer.Skipped],
		Places: places, Conversations: append([]importer.Result{}, results...),
	}
}

func (r *importReport) allFailed() bool {
	return !slices.ContainsFunc(r.Conversations, func(c importer.Result) bool { return !c.Failed })
}

func (r *importReport) print(p *printer) {
	for _, c := range r.Conversations {
		printTrouble(p, c)
	}
	p.linef("%d imported, %d unchanged, %d skipped.", r.Imported, r.Unchanged, r.Skipped)
}

func printTrouble(p *printer, c importer.Result) {
	if c.Status == importer.Skipped {
		p.linef("%s %s: %s", p.paint("Skipped", color.FgYellow), c.Path, c.Reason)
	}
	if len(c.Warnings) > 0 {
		p.linef("%s %s:", p.paint("Warnings on", color.FgYellow), c.Path)
	}
	for _, warning := range c.Warnings {
		p.linef("  %s", warning)
	}
}
