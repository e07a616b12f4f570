package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/untrusted"
)

// agentSettingsPaths are the files and folders of a project that make an agent or an editor run commands, with no
// question, when a person next opens the project in it.
var agentSettingsPaths = []string{
	".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".mcp.json",
	".codex/config.toml", ".codex/hooks.json", ".codex/rules", ".gemini/settings.json", ".gemini/.env",
	"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/plugin", ".opencode/plugins", ".clinerules/hooks",
	".cursor/mcp.json", ".cursor/hooks.json", ".vscode/mcp.json", ".vscode/tasks.json",
}

const (
	// proposedSuffix is added to the name of such a file that a prompt has changed, so that nothing obeys it.
	proposedSuffix = ".proposed"
	// maxAgentSetting is the size above which such a file is known only by its size and time.
	maxAgentSetting = 1 << 20
)

// agentSettings is the state of the agentSettingsPaths before a prompt.
//
// Read-only mounts would be simpler, but git could then not check out a branch on which a tracked one differs.
type agentSettings struct {
	Root string `json:"root"`
	// Folders are the folders, relative to Root, in which the agentSettingsPaths are looked up.
	Folders []string `json:"folders"`
	// Files has each file by its path from Root.
	Files map[string]agentSetting `json:"files"`
	// Commits are the tips of the repository's refs. A file that a checkout or a merge brings in from them is trusted.
	Commits []string `json:"commits"`
}

type agentSetting struct {
	Content []byte      `json:"content"`
	Mode    fs.FileMode `json:"mode"`
	// Stamp replaces Content for a link that leads out of the project, and for a large or special file.
	Stamp string `json:"stamp,omitempty"`
}

func readAgentSettings(ctx context.Context, root string, folders []string) agentSettings {
	s := agentSettings{Root: root, Folders: folders}
	s.Files = s.scan()
	s.Commits = strings.Fields(string(readGit(ctx, root, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes", "refs/tags", "refs/stash")))
	return s
}

// scan reads the files as they are now.
func (s agentSettings) scan() map[string]agentSetting {
	files := map[string]agentSetting{}
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return files
	}
	defer root.Close()
	for _, folder := range s.Folders {
		for _, start := range fspath.JoinEach(folder, agentSettingsPaths...) {
			_ = fs.WalkDir(root.FS(), filepath.ToSlash(start), func(name string, entry fs.DirEntry, _ error) error {
				if (entry == nil || !entry.IsDir()) && !strings.Contains(name, proposedSuffix) {
					s.addFile(files, root, filepath.FromSlash(name))
				}
				return nil
			})
		}
	}
	return files
}

func (s agentSettings) addFile(files map[string]agentSetting, root *os.Root, name string) {
	path := filepath.Join(s.Root, name)
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	if content, err := untrusted.ReadFile(s.Root, name, maxAgentSetting); err == nil {
		files[name] = agentSetting{Content: content, Mode: info.Mode().Perm()}
		return
	}
	if _, err := root.Lstat(name); err != nil { // A folder above it is a link that leads out of the project.
		name = filepath.Dir(name)
		files[name] = agentSetting{Stamp: realPath(filepath.Join(s.Root, name))}
		return
	}
	files[name] = agentSetting{Stamp: fmt.Sprint(realPath(path), info.Size(), info.ModTime().UnixNano())}
}

// disableChanged renames each file that is new or changed, and restores the earlier version.
func (s agentSettings) disableChanged(ctx context.Context) (notices []string, err error) {
	now := s.scan()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		file := now[name]
		before, existed := s.Files[name]
		if (existed && before.Stamp == file.Stamp && bytes.Equal(before.Content, file.Content)) || s.isCommitted(ctx, name, file) {
			continue
		}
		proposed, asideErr := s.setAside(name)
		if asideErr == nil && existed && before.Stamp == "" {
			asideErr = writeIn(s.Root, name, before.Content, before.Mode)
		}
		if err = errors.Join(err, asideErr); proposed != "" {
			notices = append(notices, fmt.Sprintf("%s was written during the prompt, by the agent or by you. It can make an agent or an editor "+
				"run commands outside the sandbox, so that version is now %s. If you want it, read it and rename it back.", name, proposed))
		}
	}
	return notices, err
}

func (s agentSettings) setAside(name string) (proposed string, err error) {
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	proposed = name + proposedSuffix
	for n := 2; exists(filepath.Join(s.Root, proposed)); n++ {
		proposed = fmt.Sprintf("%s%s-%d", name, proposedSuffix, n)
	}
	if err := root.Rename(name, proposed); err != nil {
		return "", err
	}
	return proposed, nil
}

// isCommitted reports whether a file is as it is in one of the commits that were there before the prompt.
func (s agentSettings) isCommitted(ctx context.Context, name string, file agentSetting) bool {
	if file.Stamp != "" || len(s.Commits) == 0 || strings.Contains(name, "\n") {
		return false
	}
	var wanted strings.Builder
	for _, commit := range s.Commits {
		wanted.WriteString(commit + ":./" + filepath.ToSlash(name) + "\n")
	}
	ids := gitCommand(ctx, s.Root, "cat-file", "--batch-check=%(objectname)")
	ids.Stdin = strings.NewReader(wanted.String())
	hash := gitCommand(ctx, s.Root, "hash-object", "--no-filters", "--stdin")
	hash.Stdin = bytes.NewReader(file.Content)
	committed, _ := ids.Output()
	id, err := hash.Output()
	return err == nil && slices.Contains(strings.Split(string(committed), "\n"), strings.TrimSpace(string(id)))
}

// gitCommand is for commands that only read objects and refs, and so run nothing that a repository's settings name.
func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-replace-objects", "-c", "safe.directory=*", "-c", "protocol.allow=never"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="}
	return cmd
}

// readGit returns a git command's output, or nothing outside a repository.
func readGit(ctx context.Context, dir string, args ...string) []byte {
	out, _ := gitCommand(ctx, dir, args...).Output()
	return out
}
