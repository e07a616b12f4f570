package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// systemd installs user units, or system units for root.
type systemd struct {
	dir string
	uid int
}

func (m systemd) path(name string) string { return filepath.Join(m.dir, name+".service") }

const unitFormat = `# %s
[Unit]
Description=Errand (%s)
%sStartLimitIntervalSec=0

[Service]
Type=exec
WorkingDirectory=%s/
Environment=%s
EnvironmentFile=%s
ExecStart=%s
StandardOutput=append:%s
StandardError=journal
Restart=always
RestartSec=%.0f
# Status 2 is a mistake in the command line.
RestartPreventExitStatus=2
# Only errand gets SIGTERM. It then ends its agents, its server and its PostgreSQL, in that order.
KillMode=mixed
TimeoutStopSec=%.0f
# An agent's command that runs out of memory must not stop the rest.
OOMPolicy=continue
# Do not add RestrictNamespaces, SystemCallFilter or ProtectKernelTunables: they break the agents' sandbox.

[Install]
WantedBy=%s
`

func (m systemd) render(s *service) string {
	network, target := "", "default.target"
	if m.uid == 0 { // A user's manager has no network target.
		network, target = "Wants=network-online.target\nAfter=network-online.target\n", "multi-user.target"
	}
	command := append([]string{s.program}, s.args...)
	if strings.ContainsAny(s.program, `"'\$`) { // systemd refuses these in a program's path, or expands them in its name
		command = slices.Concat([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command)
	}
	for i, word := range command {
		command[i] = quoteWord(strings.ReplaceAll(word, "$", "$$"))
	}
	// The folder's closing slash keeps a last space or backslash in its name.
	return fmt.Sprintf(unitFormat, marker(s), s.name, network, escapeSpecifiers(strings.TrimSuffix(s.dir, "/")), quoteWord("PATH="+s.path),
		escapeSpecifiers(globEscapes.Replace(s.envFile())), strings.Join(command, " "), escapeSpecifiers(s.outputFile()),
		restartDelay.Seconds(), stopTimeout.Seconds(), target)
}

var (
	plainWord   = regexp.MustCompile(`^[\w/=.,:+@-]+$`)
	wordEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	// globEscapes is for EnvironmentFile, which is a pattern.
	globEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
)

// quoteWord quotes one word of a setting that takes several, as systemd.syntax(7) describes.
func quoteWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return `"` + escapeSpecifiers(wordEscapes.Replace(word)) + `"`
}

func escapeSpecifiers(s string) string { return strings.ReplaceAll(s, "%", "%%") }

func (m systemd) scoped(args ...string) []string {
	if m.uid == 0 {
		return args
	}
	return append([]string{"--user"}, args...)
}

// systemctl runs commands in turn, until one fails.
func (m systemd) systemctl(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := run(ctx, "systemctl", m.scoped(args...)...); err != nil {
			return err
		}
	}
	return nil
}

// prepare also turns on lingering, without which a user's services end at logout and do not start at boot.
func (m systemd) prepare(ctx context.Context) error {
	if err := m.systemctl(ctx, []string{"show", "--property=Version"}); err != nil {
		return fmt.Errorf("cannot reach systemd (%w); log in as this user directly and not through su, or run the command under another supervisor", err)
	}
	if m.uid == 0 {
		return nil
	}
	user := strconv.Itoa(m.uid)
	if lingers, _ := run(ctx, "loginctl", "show-user", user, "--property=Linger", "--value"); lingers == "yes" {
		return nil
	}
	if _, err := run(ctx, "loginctl", "enable-linger", user); err != nil {
		return fmt.Errorf(`the service would end when you log out (%w); run "sudo loginctl enable-linger %s", and install it again`, err, user)
	}
	return nil
}

func (m systemd) start(ctx context.Context, name string) error {
	return m.systemctl(ctx, []string{"daemon-reload"}, []string{"enable", name + ".service"}, []string{"restart", name + ".service"})
}

func (m systemd) remove(ctx context.Context, name string) error {
	if err := m.systemctl(ctx, []string{"disable", "--now", name + ".service"}); err != nil {
		return err
	}
	if err := os.Remove(m.path(name)); err != nil {
		return err
	}
	_ = m.systemctl(ctx, []string{"daemon-reload"}) // The service has gone either way.
	return nil
}

func (m systemd) statusCommand(name string) string {
	return "systemctl " + strings.Join(m.scoped("status", name), " ")
}
