package cli

import (
	"log/slog"

	"github.com/spf13/cobra"
)

func addLogFlags(cmd *cobra.Command) {
	cmd.Flags().String("log-level", "info", "debug, info, warn or error")
	cmd.Flags().String("log-format", "text", "text or json")
}

// loggerOf returns the log that a command's flags ask for, on standard error.
func loggerOf(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(flagValue(cmd, "log-level"))); err != nil {
		return nil, usagef("--log-level: %q is not one of debug, info, warn, error", flagValue(cmd, "log-level"))
	}
	format, err := parseEnum("log-format", flagValue(cmd, "log-format"), []string{"text", "json"})
	if err != nil {
		return nil, err
	}
	options := &slog.HandlerOptions{Level: level}
	if format == "json" {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
}
