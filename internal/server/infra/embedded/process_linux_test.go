package embedded

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestServerShutsDownWhenItsParentIsKilled(t *testing.T) {
	dir := scratch(t)
	p := startParent(t, dir)
	pidPath := clusterIn(dir).pidPath()
	require.FileExists(t, pidPath)

	require.NoError(t, p.Process.Kill())

	// Only an orderly shutdown removes the file.
	require.Eventually(t, func() bool { return !exists(pidPath) }, time.Minute, pollInterval)
}
