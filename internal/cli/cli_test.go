package cli

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/cli/cmdutil"
)

// runnableCommands returns the commands under cmd, except those that only group others.
func runnableCommands(cmd *cobra.Command) (all []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		all = append(all, runnableCommands(sub)...)
	}
	if len(all) == 0 || cmd.HasFlags() {
		all = append(all, cmd)
	}
	return all
}

func TestEveryFlagIsSetByItsVariable(t *testing.T) {
	samples := map[string]string{"bool": "true", "int": "7", "duration": "7s", "string": "x", "stringArray": "x,y", "stringSlice": "x,y"}
	for _, cmd := range runnableCommands(newRoot()) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			cmd.Flags().VisitAll(func(flag *pflag.Flag) {
				variable := flag.Annotations[cmdutil.VariablesKey][0]
				assert.Regexp(t, `^ERRAND_([A-Z]+_)?`+strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))+`$`, variable)
				t.Setenv(variable, samples[flag.Value.Type()])
			})
			require.NoError(t, cmdutil.ReadVariables(cmd))
			cmd.Flags().VisitAll(func(flag *pflag.Flag) {
				assert.Equal(t, samples[flag.Value.Type()], strings.Trim(flag.Value.String(), "[]"), flag.Name)
			})
		})
	}
}

func TestFlagBeatsErrandsVariableWhichBeatsTheConventionalOne(t *testing.T) {
	value := func(args ...string) string {
		cmd, _, err := newRoot().Find([]string{"serve"})
		require.NoError(t, err)
		require.NoError(t, cmd.ParseFlags(args))
		require.NoError(t, cmdutil.ReadVariables(cmd))
		return cmdutil.FlagValue(cmd, "database-url")
	}
	t.Setenv("ERRAND_DATABASE_URL", "")
	t.Setenv("DATABASE_URL", "conventional")
	assert.Equal(t, "conventional", value())
	t.Setenv("ERRAND_DATABASE_URL", "own")
	assert.Equal(t, "own", value())
	assert.Equal(t, "flag", value("--database-url", "flag"))
}

func runAndCapture(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := newRoot()
	root.SetOut(&out)
	root.SetErr(io.Discard)
	root.SetArgs(args)
	require.NoError(t, root.Execute())
	return out.String()
}

func TestVersionIsAlsoAFlag(t *testing.T) {
	assert.Equal(t, "errand version "+builtVersion()+"\n", runAndCapture(t, "--version"))
}

func TestShellsAreOfferedTheValuesOfAFlag(t *testing.T) {
	for line, value := range map[string]string{
		"up --agent": "openclaw", "runner --agent": "claude", "serve --log-level": "warn", "worker --log-format": "json",
		"task create --overlap": "queue", "task edit --missed": "run-once", "task list --status": "pending-action",
		"task list --group": "upcoming", "session list --source": "claude-code", "step --status": "in-progress",
		"usage --by": "bot", "diff --color": "never", "run --land": "pr",
	} {
		offered := runAndCapture(t, append(strings.Fields(cobra.ShellCompRequestCmd+" "+line), "")...)
		assert.Contains(t, strings.Fields(offered), value, line)
	}
}

func TestHelpHasEachFlagOnceAndLeadsWithTheFewThatANewcomerNeeds(t *testing.T) {
	for _, cmd := range runnableCommands(newRoot()) {
		help := cmd.UsageString()
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			assert.Len(t, regexp.MustCompile(`(?m)^ {2}(-., | {4})--`+flag.Name+`[ \[]`).FindAllString(help, -1), 1, "%s --%s", cmd.CommandPath(), flag.Name)
		})
	}
	assert.Regexp(t, `Flags:\n +--agent .*\n +--project `, runAndCapture(t, "up", "--help"))
	assert.Regexp(t, `Start here:\n(  \w.*\n){7}\n`, runAndCapture(t, "--help"))
}
