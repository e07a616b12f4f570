package backoff

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheWaitDoublesUpToItsMaximum(t *testing.T) {
	e := Exponential{First: time.Second, Max: 10 * time.Second}
	for failures, seconds := range map[int]int{0: 1, 1: 1, 2: 2, 3: 4, 4: 8, 5: 10, math.MaxInt: 10} {
		assert.Equal(t, time.Duration(seconds)*time.Second, e.After(failures), "after %d failures", failures)
	}
}
