package cmdutil

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// VariablesKey is the flag annotation that lists the environment variables that can set it, highest priority first.
	VariablesKey = "variables"
	// scopeKey is the flag annotation with a word to insert after ERRAND_ in its variable's name.
	scopeKey = "scope"
	// fromEnvKey is the flag annotation that marks a flag as set by an environment variable.
	fromEnvKey = "inherited"
)

// conventionalVariables maps flags to widely used variables, which are read when the ERRAND_ variable is not set.
var conventionalVariables = map[string]string{"database-url": "DATABASE_URL", "redis-url": "REDIS_URL"}

// ScopeVariables makes flags read ERRAND_<SCOPE>_<FLAG> instead of ERRAND_<FLAG>. Use it where the same flag name has
// another meaning elsewhere: an ERRAND_BOT meant for new tasks must not move every edited task to that bot.
func ScopeVariables(flags *pflag.FlagSet, scope string, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, scopeKey, []string{scope + "-"})
	}
}

// NameVariables assigns an environment variable to each of a command's flags, and adds its name to the help.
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

// OnCommandLine reports whether a flag was given on the command line, rather than by an environment variable.
func OnCommandLine(cmd *cobra.Command, name string) bool {
	return cmd.Flags().Changed(name) && cmd.Flag(name).Annotations[fromEnvKey] == nil
}

// ReadVariables sets the flags that are not on the command line from the environment. An empty variable counts as
// unset.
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
