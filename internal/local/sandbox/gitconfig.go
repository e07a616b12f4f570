package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/local/gitguard"
)

var (
	// keptGitSetting matches the user's git settings that change what a commit holds or whose it is, and their aliases.
	keptGitSetting = regexp.MustCompile(`^(user\.(name|email)|commit\.template|(author|committer|core|init|pull|merge|rebase|diff|alias|filter|safe|lfs)\..+)$`)
	// droppedGitSetting matches those among them that need a terminal, a socket or credentials.
	droppedGitSetting = regexp.MustCompile(`^core\.(editor|pager|askpass|sshcommand|fsmonitor)$`)
	gitEscapes        = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// gitSettings is git's configuration for a private home folder.
type gitSettings struct {
	config []byte
	// readable are the files and folders that it names.
	readable []string
}

// readGitSettings reads the user's settings as they apply in dir, so that a conditional include gives the right author.
func readGitSettings(ctx context.Context, env environment, dir string) gitSettings {
	cmd := exec.CommandContext(ctx, "git", "config", "--global", "--includes", "--null", "--list")
	cmd.Dir, cmd.Env = dir, env
	listed, _ := cmd.Output() // There may be no settings, or no git.

	folder := filepath.Join(cmp.Or(env.get("XDG_CONFIG_HOME"), filepath.Join(env.home(), ".config")), "git")
	s := gitSettings{readable: fspath.JoinEach(folder, "ignore", "attributes")}
	s.config = []byte("[user]\n\tname = Errand\n\temail = errand@localhost\n") // for a user who has set none
	for entry := range strings.SplitSeq(string(listed), "\x00") {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !keptGitSetting.MatchString(key) || droppedGitSetting.MatchString(key) || secret.IsVariable("", value) {
			continue
		}
		if !hasValue {
			value = "true"
		}
		s.set(key, value)
		switch key {
		case "core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template":
			if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
				value = filepath.Join(env.home(), rest)
			}
			if !holdsHome(env, value) {
				s.readable = append(s.readable, value)
			}
		}
	}
	s.config = append(s.config, gitguard.SandboxConfig...)
	return s
}

func (s *gitSettings) set(key, value string) {
	last := strings.LastIndexByte(key, '.')
	section, subsection, nested := strings.Cut(key[:last], ".")
	if nested {
		section += ` "` + gitEscapes.Replace(subsection) + `"`
	}
	s.config = fmt.Appendf(s.config, "[%s]\n\t%s = \"%s\"\n", section, key[last+1:], gitEscapes.Replace(value))
}

// unsignedCommits turns off signing, even against a repository's own settings, since the sandbox cannot reach the signing key.
var unsignedCommits = []string{
	"GIT_CONFIG_COUNT=2",
	"GIT_CONFIG_KEY_0=commit.gpgSign", "GIT_CONFIG_VALUE_0=false",
	"GIT_CONFIG_KEY_1=tag.gpgSign", "GIT_CONFIG_VALUE_1=false",
}
