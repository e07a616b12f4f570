package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersion() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			version, platform := builtVersion(), runtime.GOOS+"/"+runtime.GOARCH
			return show(cmd, map[string]string{"version": version, "go": runtime.Version(), "platform": platform}, func(p *printer) {
				p.linef("errand %s, %s, %s", version, runtime.Version(), platform)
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
