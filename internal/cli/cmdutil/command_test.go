package cmdutil

import (
	"io"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/term"
)

func TestResultThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	_, closed := io.Pipe()
	require.NoError(t, closed.Close())
	cmd := &cobra.Command{}
	cmd.SetOut(closed)
	assert.ErrorIs(t, Show(cmd, nil, func(p *term.Printer) { p.Linef("a token that is shown once") }), io.ErrClosedPipe)
}
