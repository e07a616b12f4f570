package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
)

func newVersion() *cobra.Command {
	return cmdutil.WithJSON(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cmdutil.ArgCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			version, platform := builtVersion(), runtime.GOOS+"/"+runtime.GOARCH
			return cmdutil.Show(cmd, map[string]string{"version": version, "go": runtime.Version(), "platform": platform}, func(p *term.Printer) {
				p.Linef("errand %s, %s, %s", version, runtime.Version(), platform)
			})
		},
	})
}

func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
