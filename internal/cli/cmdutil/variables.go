package cmdutil

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// VariablesKey annotates a flag with the environment variables that can set it, the strongest first.
	VariablesKey = "variables"
	// scopeKey annotates a flag with a word that goes into its variable's name, after ERRAND_.
	scopeKey = "scope"
	// fromEnvKey annotates a flag that was set by its variable.
	fromEnvKey = "inherited"
)

// conventionalVariables are read, by flag, when Errand's own is not set.
var conventionalVariables = map[string]string{"database-url": "DATABASE_URL", "redis-url": "REDIS_URL"}

// ScopeVariables keeps flags from reading a variable that was set with another meaning in mind:
// an ERRAND_BOT for new tasks must not move each edited task to that bot.
func ScopeVariables(flags *pflag.FlagSet, scope string, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, scopeKey, []string{scope + "-"})
	}
}

// NameVariables gives each of a command's flags its variable, and says so in the help.
func NameVariables(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		name := strings.Join(flag.Annotations[scopeKey], "") + flag.Name
		variables := []string{"ERRAND_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}
		if other, ok := conventionalVariables[flag.Name]; ok {
			variables = append(variables, other)
		}
		_ = flags.SetAnnotation(flag.Name, VariablesKey, variables)
		flag.Usage += " [$" + strings.Join(variables, ", $") + "]"
	})
}

// OnCommandLine reports whether a flag was set, and not by its variable.
func OnCommandLine(cmd *cobra.Command, name string) bool {
	return cmd.Flags().Changed(name) && cmd.Flag(name).Annotations[fromEnvKey] == nil
}

// ReadVariables sets the flags that the command line left alone. An empty variable counts as unset.
func ReadVariables(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[VariablesKey] {
			value := os.Getenv(variable)
			if flag.Changed || value == "" || err != nil {
				continue
			}
			flag.Annotations[fromEnvKey] = []string{variable}
			values := []string{value}
			if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
				values = strings.Split(value, ",")
			}
			for _, value := range values {
				if invalid := cmd.Flags().Set(flag.Name, value); invalid != nil {
					err = UsageErrorf("%s: %w", variable, invalid)
				}
			}
		}
	})
	return err
}
