//go:build linux || darwin

package gitguard

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// setting is one line of a config file. Git gives the section and the name in lower case.
type setting struct{ key, value string }

func splitSettings(out string) []setting {
	var all []setting
	for item := range strings.SplitSeq(out, "\x00") {
		if key, value, hasValue := strings.Cut(item, "\n"); hasValue {
			all = append(all, setting{key, value})
		} else if key != "" {
			all = append(all, setting{key, "true"})
		}
	}
	return all
}

// parseConfig has git read a config file's text, without its includes.
func parseConfig(ctx context.Context, text string) ([]setting, error) {
	if text == "" {
		return nil, nil
	}
	out, err := runGit(ctx, nil, text, "config", "--file", "-", "--no-includes", "--null", "--list")
	return splitSettings(out), err
}

func formatConfig(settings []setting) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var b strings.Builder
	previous := ""
	for _, s := range settings {
		dot := strings.LastIndexByte(s.key, '.')
		if dot < 0 {
			continue
		}
		if header := s.key[:dot]; header != previous {
			if section, subsection, ok := strings.Cut(header, "."); ok {
				fmt.Fprintf(&b, "[%s \"%s\"]\n", section, escape(subsection))
			} else {
				fmt.Fprintf(&b, "[%s]\n", section)
			}
			previous = header
		}
		fmt.Fprintf(&b, "\t%s = \"%s\"\n", s.key[dot+1:], escape(s.value))
	}
	return b.String()
}

func lastValue(settings []setting, key string) string {
	for _, s := range slices.Backward(settings) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

var (
	// safeKey matches the settings that never name a program or a file, whatever their value.
	safeKey = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|` +
			`safecrlf|sparsecheckout|sparsecheckoutcone|quotepath|abbrev|whitespace|longpaths|untrackedcache|commentchar|` +
			`compression|preloadindex|commitgraph|multipackindex|sharedrepository)`,
		`extensions\.(?:objectformat|refstorage|worktreeconfig|partialclone|relativeworktrees)`,
		`(?:user|author|committer)\.(?:name|email|useconfigonly|signingkey)`,
		`(?:advice|color|column|feature|gui|i18n|index|log|pack|rerere|status)\..+`,
		`branch\.(?:sort|autosetupmerge|autosetuprebase|.+\.(?:merge|rebase|description|vscode-merge-base|gh-merge-base|github-pr-.+))`,
		`remote\..+\.(?:fetch|push|mirror|tagopt|prune|prunetags|promisor|partialclonefilter|skipdefaultupdate|gh-resolved)`,
		`submodule\.(?:active|recurse|.+\.(?:active|branch|ignore|shallow))`,
		`(?:commit|tag)\.(?:gpgsign|verbose|cleanup|sort)`,
		`pull\.(?:rebase|ff|autostash)`, `push\.(?:default|autosetupremote|followtags)`, `fetch\.(?:prune|prunetags|parallel)`,
		`merge\.(?:ff|conflictstyle|log|renames|autostash)`, `rebase\.(?:autosquash|autostash|updaterefs)`,
		`diff\.(?:algorithm|renames|renamelimit|colormoved|context|mnemonicprefix|noprefix)`,
		`init\.defaultbranch`, `gc\.(?:auto|autodetach)`, `maintenance\.(?:auto|strategy)`, `http\.(?:postbuffer|version)`,
		`receive\.deny(?:deletes|nonfastforwards)`, `lfs\.(?:repositoryformatversion|.+\.(?:access|locksverify))`,
	}, "|") + `)$`)
	remoteKey  = regexp.MustCompile(`^(?:remote\.(?:pushdefault|.+\.(?:url|pushurl))|branch\..+\.(?:remote|pushremote)|submodule\..+\.url)$`)
	plainURL   = regexp.MustCompile(`^(?:https?|ssh|git|file)://[^-]`)
	helperURL  = regexp.MustCompile(`^(?:-|[\w+.-]*(?:::|://))`)
	plainAlias = regexp.MustCompile(`^(?:[a-z][a-z-]*|(?:log|status|branch|show)(?: +(?:-[a-z0-9]+|--(?:oneline|graph|all|decorate|short|stat|branch)))+)$`)
)

// isSafe reports whether a setting in the given file is known not to make git run a program or write outside root. It
// uses an allowlist, because git has too many unsafe settings, and keeps adding more, for a denylist to work.
func (s setting) isSafe(file, root string) bool {
	switch {
	case remoteKey.MatchString(s.key):
		return plainURL.MatchString(s.value) || !helperURL.MatchString(s.value)
	case s.key == "core.worktree":
		target, direct := directPath(filepath.Dir(file), s.value)
		return direct && within(root, target)
	case strings.HasPrefix(s.key, "alias."):
		return plainAlias.MatchString(s.value)
	}
	return safeKey.MatchString(s.key)
}

// joinPath resolves a path that was read from a file in dir.
func joinPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// directPath is joinPath, and also reports whether the path contains no symbolic link, so that git would reach the same place.
func directPath(dir, path string) (target string, direct bool) {
	target = joinPath(dir, path)
	return target, path != "" && filepath.Clean(path) == strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/") && firstLink(target) == ""
}
