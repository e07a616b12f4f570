package cmdutil

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/base/typed"
)

// DurationFlag defines a flag that accepts durations such as 1d or "1h 30m". Use it instead of pflag's Duration.
func DurationFlag(cmd *cobra.Command, name string, value time.Duration, usage string) *time.Duration {
	DurationFlagVar(cmd, &value, name, value, usage)
	return &value
}

// DurationFlagVar is like DurationFlag, but stores the value in p.
func DurationFlagVar(cmd *cobra.Command, p *time.Duration, name string, value time.Duration, usage string) {
	cmd.Flags().DurationVar(p, name, value, usage)
	flag := cmd.Flags().Lookup(name)
	flag.Value = normalizingValue{flag.Value, func(s string) (string, error) {
		d, err := typed.Duration(s)
		return d.String(), err
	}}
	cmd.SetUsageFunc(usageWithoutZeroDurations)
}

// usageWithoutZeroDurations keeps "(default 0s)" out of the help. For a custom value type, pflag only hides a default
// of "0".
func usageWithoutZeroDurations(cmd *cobra.Command) error {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.DefValue == "0s" {
			flag.DefValue = "0"
		}
	})
	return new(cobra.Command).UsageFunc()(cmd)
}

// NumberFlag defines a flag that accepts whole numbers such as 1,000 or 10k. Use it instead of pflag's Int, which reads
// 010 as octal.
func NumberFlag(cmd *cobra.Command, name string, value int, usage string) *int {
	NumberFlagVar(cmd, &value, name, value, usage)
	return &value
}

// NumberFlagVar is like NumberFlag, but stores the value in p.
func NumberFlagVar(cmd *cobra.Command, p *int, name string, value int, usage string) {
	cmd.Flags().IntVar(p, name, value, usage)
	flag := cmd.Flags().Lookup(name)
	flag.Value = normalizingValue{flag.Value, func(s string) (string, error) {
		n, err := typed.Number(s)
		return strconv.FormatInt(n, 10), err
	}}
}

// normalizingValue wraps a pflag.Value, and converts the user's input to the syntax that the wrapped value accepts.
type normalizingValue struct {
	pflag.Value
	normalize func(string) (string, error)
}

func (v normalizingValue) Set(s string) error {
	normal, err := v.normalize(s)
	if err != nil {
		return err
	}
	return v.Value.Set(normal)
}
