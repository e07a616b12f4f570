package imports

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/importer"
)

func TestWatchRetriesAFailureWithBackoffAndReportsItOnce(t *testing.T) {
	seen := watchState{}
	var tried, reported []int
	for poll := range 100 {
		if len(seen.changed([]history.Entry{{ID: "1", Path: "/store/1", Fingerprint: "same"}})) == 0 {
			continue
		}
		tried = append(tried, poll)
		if len(seen.recordResults([]importer.Result{{ExternalID: "1", Path: "/store/1", Failed: poll < 10}})) > 0 {
			reported = append(reported, poll)
		}
	}
	assert.Equal(t, []int{0, 1, 3, 7, 15}, tried)
	assert.Equal(t, []int{0, 15}, reported)
}
