package shadowgit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ignoring asks git what is ignored in one repository: the project's, or one nested in it. It only ever reads.
type ignoring struct {
	git     git
	folder  string   // where git runs, as a key of index.Folders
	dotGit  uint64   // the inode of the folder's .git, to notice a new repository
	sources []string // the files of rules that the walk does not come across

	indexFile string // "" outside a repository
	indexStat stat
	tracked   map[string]bool // the repository's files and their folders, by path from folder
}

// ignoringAt returns the rules that start in a folder, or nil if its .git is no repository.
func (r *Repo) ignoringAt(ctx context.Context, folder string, dotGit stat) *ignoring {
	ig := r.ignores[folder]
	if ig == nil || ig.dotGit != dotGit.Inode || (ig.indexFile == "" && dotGit != stat{}) {
		ig = &ignoring{git: userGit(r.abs(folder)), folder: folder, dotGit: dotGit.Inode}
		if !ig.findRepository(ctx) {
			if folder != "" {
				return nil
			}
			ig.git.env = append(ig.git.env, "GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+r.workDir)
		}
		ig.sources = append(ig.sources, ig.globalRules(ctx))
		r.ignores[folder] = ig
	}
	ig.readTracked(ctx)
	return ig
}

func (ig *ignoring) findRepository(ctx context.Context) bool {
	out, err := ig.git.text(ctx, "rev-parse", "--show-cdup", "--git-path", "index", "--git-path", "info/exclude")
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) != 3 {
		return false
	}
	up := lines[0]
	if up != "" {
		// A project that the repository around it ignores, as one of dotfiles does, is no part of that repository.
		if _, err := ig.git.text(ctx, "check-ignore", "--quiet", "."); ig.folder != "" || !saidNo(err) {
			return false
		}
	}
	ig.indexFile, ig.sources = ig.abs(lines[1]), []string{ig.abs(lines[2])}
	for ; strings.HasPrefix(up, "../"); up = up[len("../"):] {
		ig.sources = append(ig.sources, ig.abs(up+".gitignore"))
	}
	return true
}

func (ig *ignoring) globalRules(ctx context.Context) string {
	if path, err := ig.git.text(ctx, "config", "--path", "core.excludesFile"); err == nil {
		return ig.abs(path)
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

func (ig *ignoring) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(ig.git.dir, path)
}

// readTracked brings the set of tracked files up to date. While the repository's index is unreadable, the last set stays.
func (ig *ignoring) readTracked(ctx context.Context) {
	info, err := os.Stat(ig.indexFile)
	if err != nil || statOf(info) == ig.indexStat {
		return
	}
	out, err := ig.git.text(ctx, "ls-files", "-z")
	if err != nil {
		return
	}
	ig.indexStat, ig.tracked = statOf(info), map[string]bool{}
	for _, file := range fields(out) {
		for path := range lineage(file) {
			ig.tracked[path] = true
		}
	}
}

// tracks reports whether the repository has the file, or a file in the folder. No rule ignores those.
func (ig *ignoring) tracks(path string) bool {
	return ig.tracked[strings.TrimPrefix(path, ig.folder)]
}

// match returns those of the paths that a rule matches.
func (ig *ignoring) match(ctx context.Context, paths []string) ([]string, error) {
	var in strings.Builder
	for _, path := range paths {
		// Without "./", git would read a leading colon as magic.
		in.WriteString("./" + strings.TrimPrefix(path, ig.folder) + "\x00")
	}
	out, err := ig.git.pipe(ctx, in.String(), "check-ignore", "--no-index", "--stdin", "-z")
	if err != nil && !saidNo(err) {
		return nil, err
	}
	matched := fields(out)
	for i, path := range matched {
		matched[i] = ig.folder + strings.TrimPrefix(path, "./")
	}
	return matched, nil
}

// digestRules adds files of rules to a digest. Git's answers for a folder hold for as long as its digest does.
func digestRules(digest [32]byte, files ...string) [32]byte {
	for _, file := range files {
		rules, _, _ := readFile(resolve(file), DefaultMaxFileSize) // to git too, an unreadable file has no rules
		digest = sha256.Sum256(fmt.Appendf(digest[:], "%s\x00%s", file, rules))
	}
	return digest
}
