package serve

import (
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
)

var logLevels, logFormats = []string{"debug", "info", "warn", "error"}, []string{"text", "json"}

func addLogFlags(cmd *cobra.Command) {
	cmd.Flags().String("log-level", "info", "debug, info, warn or error")
	cmd.Flags().String("log-format", "text", "text or json")
	cmdutil.CompleteEnum(cmd, "log-level", logLevels)
	cmdutil.CompleteEnum(cmd, "log-format", logFormats)
}

// loggerOf returns a logger that writes to standard error, with the level and format from the command's flags.
func loggerOf(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmdutil.FlagValue(cmd, "log-level"))); err != nil {
		return nil, cmdutil.UsageErrorf("--log-level: %q is not one of %s", cmdutil.FlagValue(cmd, "log-level"), strings.Join(logLevels, ", "))
	}
	format, err := cmdutil.ParseEnum("log-format", cmdutil.FlagValue(cmd, "log-format"), logFormats)
	if err != nil {
		return nil, err
	}
	options := &slog.HandlerOptions{Level: level}
	if format == "json" {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
}
