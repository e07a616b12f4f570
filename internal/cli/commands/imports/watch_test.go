package imports

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/importer"
)

func TestWatchRetriesAFailureWithBackoffAndReportsItOnce(t *testing.T) {
	seen := watchState{}
	var tried, told []int
	for look := range 100 {
		if len(seen.changed([]history.Entry{{ID: "1", Path: "/store/1", Fingerprint: "same"}})) == 0 {
			continue
		}
		tried = append(tried, look)
		if len(seen.recordResults([]importer.Result{{ExternalID: "1", Path: "/store/1", Failed: look < 10}})) > 0 {
			told = append(told, look)
		}
	}
	assert.Equal(t, []int{0, 1, 3, 7, 15}, tried)
	assert.Equal(t, []int{0, 15}, told)
}
