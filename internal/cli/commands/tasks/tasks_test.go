package tasks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/clitest"
)

func TestLogJoinsThePiecesOfALine(t *testing.T) {
	var out strings.Builder
	require.NoError(t, printLog(view.NewExecution(term.NewPrinter(&out)), func(yield func(client.Message, error) bool) {
		for _, piece := range []string{"one\nBuilding", "...", " done\r", "\n\x1b[3", "1mlast"} {
			yield(client.Message{Kind: client.MessageKindLog, Body: piece}, nil)
		}
	}))
	assert.Equal(t, "one\nBuilding... done\nlast\n", out.String())
}

func TestBudgetTakesWholeTokensAsPeopleWriteThem(t *testing.T) {
	for typed, want := range map[string]*int64{"200k": new(int64(200_000)), "1.1M": new(int64(1_100_000)), "050,000": new(int64(50_000)), "None": nil, "": nil} {
		tokens, err := cmdutil.TokenLimit(clitest.Parse(t, NewRun(), "--token-budget="+typed), "token-budget")
		require.NoError(t, err)
		assert.Equal(t, want, tokens, typed)
	}
	for _, typed := range []string{"1,5m", "1.5", "0", "-1", "1e9", "k", "$5", "99999999999999999999"} {
		_, err := cmdutil.TokenLimit(clitest.Parse(t, NewRun(), "--token-budget="+typed), "token-budget")
		assert.ErrorContains(t, err, "--token-budget", typed)
	}
}

func TestLimitsAreReadAsPeopleTypeThem(t *testing.T) {
	t.Setenv("ERRAND_MAX_ATTEMPTS", "010")
	limits, err := limitsFromFlags(clitest.Parse(t, NewRun(), "--timeout", "1d", "--token-budget", "10k"))
	require.NoError(t, err)
	assert.Equal(t, taskLimits{timeoutSeconds: new(86400), maxAttempts: new(10), tokenBudget: new(int64(10_000))}, limits)
}
