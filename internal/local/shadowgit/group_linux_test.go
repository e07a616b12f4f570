package shadowgit_test

import (
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/shadowgit"
)

// A terminal sends Ctrl-C to its foreground process group.
func TestADetachedGitIsInAnotherProcessGroup(t *testing.T) {
	g := shadowgit.NewUserGit(t.TempDir()).WithConfig(`alias.group=!cut -d ' ' -f 5 /proc/self/stat`)
	usual, err := g.Text(t.Context(), "group")
	require.NoError(t, err)
	detached, err := g.Detached().Text(t.Context(), "group")
	require.NoError(t, err)
	require.Equal(t, strconv.Itoa(syscall.Getpgrp()), usual)
	require.NotEqual(t, usual, detached)
}
