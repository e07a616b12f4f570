package query

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALineThatOnlyIntroducesAReasonKeepsIt(t *testing.T) {
	assert.Equal(t, "sh exited with status 3: disk full", withReason("sh exited with status 3:\n  disk full"))
	assert.Equal(t, "It broke\nat line 3", withReason("It broke\nat line 3"))
}
