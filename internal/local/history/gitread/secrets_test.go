//go:build unix

package gitread_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/history"
)

func TestAPatchLeavesOutFilesOfSecrets(t *testing.T) {
	t.Parallel()
	dir, h := project(t, `save one; echo A=1 >.env; echo kept >a; save two`)

	text, omitted := patch(t, open(t, dir), h[0], h[1])

	assert.Contains(t, text, "+kept")
	assert.NotContains(t, text, "A=1")
	assert.Equal(t, []history.Omission{{Path: ".env", Reason: "a file of secrets"}}, omitted)
}
