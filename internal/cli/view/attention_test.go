package view

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

func TestTheFirstScreenHasEveryKindOfItem(t *testing.T) {
	report := &lookup.Report{}
	for range 5 {
		for _, kind := range client.AllAttentionKind {
			report.Attention = append(report.Attention, client.Attention{Kind: kind, Message: "Something happened."})
		}
	}
	var out strings.Builder
	Report(&term.Printer{Out: &out, Width: 80}, report, 24, func(command string) string { return "errand " + command })
	screen := strings.Join(strings.Split(out.String(), "\n")[:23], "\n")
	for _, kind := range client.AllAttentionKind {
		assert.Contains(t, attentionStyles, kind)
		assert.Contains(t, screen, "5 "+attentionStyles[kind].many+": errand ")
	}
}
