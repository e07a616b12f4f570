package notify

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/server/task/summary"
)

func TestADigestCountsProblemsApartFromWorkToReview(t *testing.T) {
	notLanded := summary.Attention{Kind: "NOT_LANDED", Title: "Add totals", Message: "The branch is protected."}
	review := summary.Attention{Kind: "REVIEW", Title: "Add taxes", Message: "Its changes can be landed on main."}
	headline, blocks := slackDigest(&summary.Report{Attention: []summary.Attention{notLanded, review}, AttentionCount: 3, ReviewCount: 2})
	assert.Equal(t, "Daily report: 1 thing needs you, and 2 sessions are ready for review", headline)
	assert.Equal(t, "• Add totals was not landed: The branch is protected.\n• Add taxes is ready for review: Its changes can be landed on main.\n"+
		"… and 1 more in the report", blocks[0].Text.Text)
	headline, _ = slackDigest(&summary.Report{Attention: []summary.Attention{review}, AttentionCount: 1, ReviewCount: 1})
	assert.Equal(t, "Daily report: 1 session is ready for review", headline)
}
