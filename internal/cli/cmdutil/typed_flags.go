package cmdutil

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/base/typed"
)

// DurationFlag defines a flag that takes a duration as people type one. Use it in place of pflag's Duration.
func DurationFlag(cmd *cobra.Command, name string, value time.Duration, usage string) *time.Duration {
	DurationFlagVar(cmd, &value, name, value, usage)
	return &value
}

func DurationFlagVar(cmd *cobra.Command, p *time.Duration, name string, value time.Duration, usage string) {
	cmd.Flags().DurationVar(p, name, value, usage)
	flag := cmd.Flags().Lookup(name)
	flag.Value = normalizingValue{flag.Value, func(s string) (string, error) {
		d, err := typed.Duration(s)
		return d.String(), err
	}}
	cmd.SetUsageFunc(usageWithoutZeroDurations)
}

// usageWithoutZeroDurations keeps "(default 0s)" out of the help. Of a value that is not its own, pflag hides only "0".
func usageWithoutZeroDurations(cmd *cobra.Command) error {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.DefValue == "0s" {
			flag.DefValue = "0"
		}
	})
	return new(cobra.Command).UsageFunc()(cmd)
}

// NumberFlag defines a flag that takes a whole number as people type one. Use it in place of pflag's Int, to which 010 is eight.
func NumberFlag(cmd *cobra.Command, name string, value int, usage string) *int {
	NumberFlagVar(cmd, &value, name, value, usage)
	return &value
}

func NumberFlagVar(cmd *cobra.Command, p *int, name string, value int, usage string) {
	cmd.Flags().IntVar(p, name, value, usage)
	flag := cmd.Flags().Lookup(name)
	flag.Value = normalizingValue{flag.Value, func(s string) (string, error) {
		n, err := typed.Number(s)
		return strconv.FormatInt(n, 10), err
	}}
}

// normalizingValue is one of pflag's values, which gets what was typed in the form that pflag reads.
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
