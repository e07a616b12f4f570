package document

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextAddedAfterAnUnendedLineLeavesThatLineUnchanged(t *testing.T) {
	patch, err := Patch{&Version{Version: 1, Content: "one"}, &Version{Version: 2, Content: "one\ntwo"}}.Unified()
	require.NoError(t, err)
	require.Equal(t, "--- v1.md\n+++ v2.md\n@@ -1 +1,2 @@\n one\n+two\n", patch)
}
