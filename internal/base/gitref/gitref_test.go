package gitref_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/base/gitref"
)

func TestAgreesWithGit(t *testing.T) {
	for name := range strings.SplitSeq("main|origin/main|feature/日本語|a.b|a@b|x+y|a-|-a|--all|a b|a..b|a~1|a^|a:b|a?|a*|a[|a\\b|a@{1}|/a|a/|a//b|.a|a/.b|a.|a.lock|a.lock/b|HEAD|a\tb|", "|") {
		cmd := exec.CommandContext(t.Context(), "git", "check-ref-format", "--branch", name)
		cmd.Dir = t.TempDir()
		assert.Equal(t, cmd.Run() == nil, gitref.IsBranchName(name), "%q", name)
	}
	assert.False(t, gitref.IsBranchName("+main"))
}
