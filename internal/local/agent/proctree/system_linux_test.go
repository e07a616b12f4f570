package proctree_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/proctree"
)

func TestOrphanThatDroppedTheTreesNameIsStillEnded(t *testing.T) {
	tree, pid := start(t, "unset "+proctree.TreeVariable+"\n"+agenttest.Runaway)
	require.NoError(t, tree.Wait())
	assert.False(t, agenttest.Alive(pid("runaway.pid")))
}
