package cli

import (
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
)

var logLevels, logFormats = []string{"debug", "info", "warn", "error"}, []string{"text", "json"}

func addLogFlags(cmd *cobra.Command) {
	cmd.Flags().String("log-level", "info", "debug, info, warn or error")
	cmd.Flags().String("log-format", "text", "text or json")
	completeEnum(cmd, "log-level", logLevels)
	completeEnum(cmd, "log-format", logFormats)
}

// loggerOf returns the log that a command's flags ask for, on standard error.
func loggerOf(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(flagValue(cmd, "log-level"))); err != nil {
		return nil, usagef("--log-level: %q is not one of %s", flagValue(cmd, "log-level"), strings.Join(logLevels, ", "))
	}
	format, err := parseEnum("log-format", flagValue(cmd, "log-format"), logFormats)
	if err != nil {
		return nil, err
	}
	options := &slog.HandlerOptions{Level: level}
	if format == "json" {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
}
