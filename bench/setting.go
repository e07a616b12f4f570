package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
)

// libraries names the modules whose versions matter to the figures.
var libraries = map[string]string{
	"github.com/99designs/gqlgen":              "gqlgen",
	"github.com/coder/websocket":               "coder/websocket",
	"github.com/dbos-inc/dbos-transact-golang": "DBOS",
	"github.com/riverqueue/river":              "River",
	"go.temporal.io/sdk":                       "Temporal's SDK",
}

// printSetting prints the hardware and the versions.
func printSetting(ctx context.Context, l *lab) {
	file := func(path string) []byte {
		text, _ := os.ReadFile(path)
		return text
	}
	says := func(program string, args ...string) []byte {
		text, _ := exec.CommandContext(ctx, program, args...).Output()
		return text
	}
	first := func(pattern string, text []byte) string {
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return "unknown"
	}
	memory, _ := kilobytes("/proc/meminfo", "MemTotal")
	fmt.Printf("%d cores (%s, %s), %.0f GiB, Linux %s.\n", runtime.NumCPU(), first(`model name\s*: (.*)`, file("/proc/cpuinfo")),
		runtime.GOARCH, memory/(1<<20), first(`(.+)`, file("/proc/sys/kernel/osrelease")))

	versions := []string{
		"Errand " + first(`"version":\s*"([^"]+)`, says(l.binary, "version", "--json")),
		runtime.Version(),
		"PostgreSQL " + first(`(\S+)`, []byte(l.postgresVersion)) + " with fsync on",
		"Redis " + first(`v=(\S+)`, says("redis-server", "--version")),
		"Temporal's server " + first(`Server ([^,)]+)`, says("temporal", "--version")),
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if name, ok := libraries[module.Path]; ok {
				versions = append(versions, name+" "+strings.TrimPrefix(module.Version, "v"))
			}
		}
	}
	fmt.Printf("%s.\n\n", strings.Join(versions, ", "))
	if l.quick {
		fmt.Print("The sizes are those of -quick, so the figures mean nothing.\n\n")
	}
}
