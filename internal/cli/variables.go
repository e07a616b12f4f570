package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// variablesKey annotates a flag with the environment variables that can set it, the strongest first.
	variablesKey = "variables"
	// scopeKey annotates a flag with a word that goes into its variable's name, after ERRAND_.
	scopeKey = "scope"
	// inheritedKey annotates a flag that was set by its variable.
	inheritedKey = "inherited"
)

// conventionalVariables are read, by flag, when Errand's own is not set.
var conventionalVariables = map[string]string{"database-url": "DATABASE_URL", "redis-url": "REDIS_URL"}

// scopeVariables keeps flags from reading a variable that was set with another meaning in mind:
// an ERRAND_BOT for new tasks must not move each edited task to that bot.
func scopeVariables(flags *pflag.FlagSet, scope string, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, scopeKey, []string{scope + "-"})
	}
}

// nameVariables gives each of a command's flags its variable, and says so in the help.
func nameVariables(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		name := strings.Join(flag.Annotations[scopeKey], "") + flag.Name
		variables := []string{"ERRAND_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}
		if other, ok := conventionalVariables[flag.Name]; ok {
			variables = append(variables, other)
		}
		_ = flags.SetAnnotation(flag.Name, variablesKey, variables)
		flag.Usage += " [$" + strings.Join(variables, ", $") + "]"
	})
}

// onCommandLine reports whether a flag was set, and not by its variable.
func onCommandLine(cmd *cobra.Command, name string) bool {
	return cmd.Flags().Changed(name) && cmd.Flag(name).Annotations[inheritedKey] == nil
}

// readVariables sets the flags that the command line left alone. An empty variable counts as unset.
func readVariables(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variablesKey] {
			value := os.Getenv(variable)
			if flag.Changed || value == "" || err != nil {
				continue
			}
			flag.Annotations[inheritedKey] = []string{variable}
			values := []string{value}
			if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
				values = strings.Split(value, ",")
			}
			for _, value := range values {
				if invalid := cmd.Flags().Set(flag.Name, value); invalid != nil {
					err = usagef("%s: %w", variable, invalid)
				}
			}
		}
	})
	return err
}
