package service

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// launchd installs agents, or daemons for root.
type launchd struct {
	dir, domain string
}

func (m launchd) path(name string) string { return filepath.Join(m.dir, name+".plist") }

const plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key>
	%s
	<key>ProgramArguments</key>
	<array>
		%s
	</array>
	<key>WorkingDirectory</key>
	%s
	<key>EnvironmentVariables</key>
	<dict>
		<key>PATH</key>
		%s
	</dict>
	<key>StandardOutPath</key>
	%s
	<key>StandardErrorPath</key>
	%[6]s
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<true/>
	<key>ThrottleInterval</key>
	<integer>%.0[7]f</integer>
	<key>ExitTimeOut</key>
	<integer>%.0[8]f</integer>
</dict>
</plist>
`

// loadEnvironment is a script that reads an environment file, which launchd cannot, and then becomes the command.
const loadEnvironment = `set -a && . "$0" && exec "$@"`

func (m launchd) render(s *service) string {
	command := slices.Concat([]string{"/bin/sh", "-c", loadEnvironment, s.envFile(), s.program}, s.args)
	for i, word := range command {
		command[i] = plistString(word)
	}
	return fmt.Sprintf(plistFormat, marker(s), plistString(s.name), strings.Join(command, "\n\t\t"), plistString(s.dir), plistString(s.path),
		plistString(s.outputFile()), restartDelay.Seconds(), stopTimeout.Seconds())
}

func plistString(s string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(s)) // A strings.Builder never fails.
	return "<string>" + escaped.String() + "</string>"
}

func (m launchd) target(name string) string { return m.domain + "/" + name }

func (m launchd) prepare(ctx context.Context) error {
	if _, err := run(ctx, "launchctl", "print", m.domain); err != nil {
		return fmt.Errorf("cannot reach launchd (%w); log in at this Mac's screen first", err)
	}
	return nil
}

func (m launchd) start(ctx context.Context, name string) error {
	if err := m.stop(ctx, name); err != nil {
		return err
	}
	if _, err := run(ctx, "launchctl", "enable", m.target(name)); err != nil {
		return err
	}
	_, err := run(ctx, "launchctl", "bootstrap", m.domain, m.path(name))
	return err
}

// stop unloads a service if it is loaded. It waits for that, because bootout can return while errand is still stopping.
func (m launchd) stop(ctx context.Context, name string) error {
	isLoaded := func() bool {
		_, err := run(ctx, "launchctl", "print", m.target(name))
		return err == nil
	}
	if !isLoaded() {
		return ctx.Err()
	}
	_, refusal := run(ctx, "launchctl", "bootout", m.target(name))
	for deadline := time.Now().Add(stopTimeout + restartDelay); isLoaded(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			return cmp.Or(refusal, fmt.Errorf("%s has not stopped; try again", m.target(name)))
		}
	}
	return ctx.Err()
}

func (m launchd) remove(ctx context.Context, name string) error {
	if err := m.stop(ctx, name); err != nil {
		return err
	}
	return os.Remove(m.path(name))
}

func (m launchd) statusCommand(name string) string { return "launchctl print " + m.target(name) }
