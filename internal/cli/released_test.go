package cli

import (
	"fmt"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestReleasedCommandsAndFlagsStay(t *testing.T) {
	facts := []string{fmt.Sprintf("errand exits with %d when done, %d on a failure and %d on misuse", exitDone, exitFailed, exitUsage)}
	var describe func(cmd *cobra.Command)
	describe = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		facts = append(facts, path)
		for _, alias := range cmd.Aliases {
			facts = append(facts, path+" is also "+alias)
		}
		for n := range 4 {
			if cmd.Args != nil && cmd.Args(cmd, make([]string, n)) == nil {
				facts = append(facts, fmt.Sprintf("%s takes %d", path, n))
			}
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			name := path + " --" + flag.Name
			if flag.Name == "data-dir" && flag.DefValue != "" {
				flag.DefValue = "the user's own"
			}
			facts = append(facts, fmt.Sprintf("%s %s %q %v", name, flag.Value.Type(), flag.DefValue, flag.Annotations[cmdutil.VariablesKey]))
			if flag.Shorthand != "" {
				facts = append(facts, name+" is also -"+flag.Shorthand)
			}
		})
		for _, sub := range cmd.Commands() {
			describe(sub)
		}
	}
	describe(newRoot())
	testenv.OnlyGrows(t, "testdata/released.txt", facts)
}
