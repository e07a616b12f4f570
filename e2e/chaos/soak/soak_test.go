//go:build linux

package soak

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLastingGrowthAfterTheWarmUpFails(t *testing.T) {
	flat := func(values ...float64) bool {
		return Judge(io.Discard, []Series{{gauge: gauge{share: 0.1, slack: 5}, values: values}})
	}
	assert.True(t, flat(1, 20, 60, 100, 99, 101, 100, 100, 100, 104, 100, 108), "warming up")
	assert.True(t, flat(20, 20, 20, 20, 20, 20, 20, 20, 20, 90, 20, 24), "a spike")
	assert.False(t, flat(100, 102, 104, 106, 108, 110, 112, 114, 116, 118, 120, 122), "a leak")
}
