package proctree

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/agent/agenttest"
)

func TestOrphanThatDroppedTheTreesNameIsStillEnded(t *testing.T) {
	tree, pid := start(t, "unset "+treeVariable+"\n"+agenttest.Runaway)
	require.NoError(t, tree.Wait())
	assert.False(t, agenttest.Alive(pid("runaway.pid")))
}
