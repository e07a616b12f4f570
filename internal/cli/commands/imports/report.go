package imports

import (
	"slices"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/local/history/importer"
)

// importReport is what an import prints. Scripts depend on its JSON.
type importReport struct {
	Imported      int            `json:"imported"`
	Unchanged     int            `json:"unchanged"`
	Skipped       int            `json:"skipped"`
	Places        []searchedPath `json:"places"`
	Conversations []conversation `json:"conversations"`
}

// conversation is the --json form of an [importer.Result]. Scripts depend on it.
type conversation struct {
	ExternalID string          `json:"externalId"`
	Path       string          `json:"path"`
	Status     importer.Status `json:"status"`
	SessionID  *string         `json:"sessionId"`
	Reason     *string         `json:"reason"`
	Warnings   []string        `json:"warnings"`
	Failed     bool            `json:"failed"`
}

func newImportReport(places []searchedPath, results []importer.Result) *importReport {
	counts, conversations := map[importer.Status]int{}, []conversation{}
	for _, r := range results {
		counts[r.Status]++
		conversations = append(conversations, conversation{
			ExternalID: r.ExternalID, Path: r.Path, Status: r.Status, SessionID: text.OrNil(r.SessionID),
			Reason: text.OrNil(r.Reason), Warnings: append([]string{}, r.Warnings...), Failed: r.Failed,
		})
	}
	return &importReport{
		Imported: counts[importer.Imported], Unchanged: counts[importer.Unchanged], Skipped: counts[importer.Skipped],
		Places: places, Conversations: conversations,
	}
}

func (r *importReport) allFailed() bool {
	return !slices.ContainsFunc(r.Conversations, func(c conversation) bool { return !c.Failed })
}

func (r *importReport) print(p *term.Printer) {
	for _, c := range r.Conversations {
		printProblems(p, c)
	}
	p.Linef("%d imported, %d unchanged, %d skipped.", r.Imported, r.Unchanged, r.Skipped)
}

func printProblems(p *term.Printer, c conversation) {
	if c.Status == importer.Skipped {
		p.Linef("%s %s: %s", p.Paint("Skipped", color.FgYellow), c.Path, text.Of(c.Reason))
	}
	if len(c.Warnings) > 0 {
		p.Linef("%s %s:", p.Paint("Warnings on", color.FgYellow), c.Path)
	}
	for _, warning := range c.Warnings {
		p.Linef("  %s", warning)
	}
}
