// Package clitest prepares errand commands for unit tests, without running them.
package clitest

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/cmdutil"
)

// Parse returns the command under root that args name, with its flags and environment variables read as the errand
// program reads them. Its standard error is a *strings.Builder.
func Parse(t *testing.T, root *cobra.Command, args ...string) *cobra.Command {
	t.Helper()
	cmd, flags, err := root.Find(args)
	require.NoError(t, err)
	cmdutil.NameVariables(cmd)
	require.NoError(t, cmd.ParseFlags(flags))
	require.NoError(t, cmdutil.ReadVariables(cmd))
	cmd.SetErr(&strings.Builder{})
	return cmd
}
