package blob

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
)

func TestAFullDiskIsCalledFull(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	_, err = io.Copy(disk{full}, noise(1))
	require.Equal(t, fault.CodeUnavailable, fault.From(err).Code)
	require.Contains(t, fault.From(err).Message, "disk is full (no space left on device)")
}

func TestAFolderThatTakesNoFileIsRefused(t *testing.T) {
	_, err := Open("/proc") // not even from root
	require.ErrorContains(t, err, "choose one that this user can write to")
}
