package shadowgit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ignoreRules asks git what is ignored in one repository: the project's, or one nested in it. It never writes.
type ignoreRules struct {
	git     git
	folder  string   // where git runs, as a key of index.Folders
	dotGit  uint64   // the inode of the folder's .git, to notice a new repository
	sources []string // the ignore files that a scan does not visit, such as info/exclude

	indexFile string // "" outside a repository
	indexStat stat
	tracked   map[string]bool // the repository's files and their folders, by path from folder
	unmerged  []string        // those of the files that have unresolved conflicts
}

// ignoreRulesAt returns the rules that start in a folder, or nil if its .git is no repository.
// It fails if there is a repository that git cannot read, since what that ignores is then unknown.
func (r *Repo) ignoreRulesAt(ctx context.Context, folder string, dotGit stat) (*ignoreRules, error) {
	ig := r.ignores[folder]
	if ig == nil || ig.dotGit != dotGit.Inode || (ig.indexFile == "" && dotGit != stat{}) {
		ig = &ignoreRules{git: readingGit(r.abs(folder)), folder: folder, dotGit: dotGit.Inode}
		switch found, err := ig.findRepository(ctx); {
		case err != nil:
			return nil, fmt.Errorf("cannot tell what git ignores in %s: %w", ig.git.dir, err)
		case !found && folder != "":
			return nil, nil
		case !found:
			ig.git.env = append(ig.git.env, "GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+r.workDir)
		}
		ig.sources = append(ig.sources, ig.globalRules(ctx))
		r.ignores[folder] = ig
	}
	return ig, ig.readTracked(ctx)
}

func (ig *ignoreRules) findRepository(ctx context.Context) (found bool, err error) {
	out, err := ig.git.text(ctx, "rev-parse", "--show-cdup", "--git-path", "index", "--git-path", "info/exclude")
	if foundNoRepository(err) {
		return false, ig.checkNotDamaged()
	}
	if err != nil {
		return false, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 { // It is a bare repository, or one whose files are elsewhere.
		return false, ig.checkNotDamaged()
	}
	up := lines[0]
	if up != "" {
		if err := checkNoRepositoryIn(ig.git.dir); err != nil || ig.folder != "" {
			return false, err
		}
		// A project that the enclosing repository ignores, as a repository of dotfiles does, is not part of that repository.
		if _, err := ig.git.text(ctx, "check-ignore", "--quiet", "."); !isExitOne(err) {
			return false, err
		}
	}
	ig.indexFile, ig.sources = ig.abs(lines[1]), []string{ig.abs(lines[2])}
	for ; strings.HasPrefix(up, "../"); up = up[len("../"):] {
		ig.sources = append(ig.sources, ig.abs(up+".gitignore"))
	}
	return true, nil
}

// checkNotDamaged fails if there is a repository in or above the folder that git skipped because it cannot read it.
func (ig *ignoreRules) checkNotDamaged() error {
	if info, err := os.Lstat(ig.abs(".git")); err == nil && !info.IsDir() && ig.folder == "" {
		return fmt.Errorf("%s leads to no repository; run git worktree repair, or delete it", ig.abs(".git"))
	}
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for dir := ig.git.dir; !slices.Contains(ceilings, dir); dir = filepath.Dir(dir) {
		if err := checkNoRepositoryIn(dir); err != nil || ig.folder != "" || dir == filepath.Dir(dir) {
			return err
		}
	}
	return nil
}

// checkNoRepositoryIn fails if a folder's .git has an index or ignore rules, or if permissions hide whether it does.
func checkNoRepositoryIn(dir string) error {
	for _, name := range []string{"index", "info/exclude"} {
		if _, err := os.Lstat(filepath.Join(dir, ".git", name)); err == nil || errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("git cannot use the repository in %s; see what git status says there", dir)
		}
	}
	return nil
}

func (ig *ignoreRules) globalRules(ctx context.Context) string {
	if path, err := ig.git.text(ctx, "config", "--path", "core.excludesFile"); err == nil {
		return ig.abs(path)
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

func (ig *ignoreRules) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(ig.git.dir, path)
}

// readTracked brings the set of tracked files up to date. While the repository's index is unreadable, the last set stays.
func (ig *ignoreRules) readTracked(ctx context.Context) error {
	info, err := os.Stat(ig.indexFile)
	if err != nil || statOf(info) == ig.indexStat {
		return nil
	}
	out, err := ig.git.text(ctx, "ls-files", "-z", "-t")
	if err != nil && ig.tracked == nil {
		return fmt.Errorf("cannot tell what git tracks in %s: %w", ig.git.dir, err)
	}
	if err != nil {
		return nil
	}
	ig.indexStat, ig.tracked, ig.unmerged = statOf(info), map[string]bool{}, nil
	for _, entry := range fields(out) {
		status, file, _ := strings.Cut(entry, " ")
		if status == "M" && !ig.tracked[file] { // An unmerged file has an entry for each side.
			ig.unmerged = append(ig.unmerged, file)
		}
		for path := range pathAndParents(file) {
			ig.tracked[path] = true
		}
	}
	return nil
}

// tracks reports whether the repository has the file, or a file in the folder. No rule ignores those.
func (ig *ignoreRules) tracks(path string) bool {
	return ig.tracked[strings.TrimPrefix(path, ig.folder)]
}

// match returns those of the paths that a rule matches.
func (ig *ignoreRules) match(ctx context.Context, paths []string) ([]string, error) {
	var in strings.Builder
	for _, path := range paths {
		// Without "./", git would read a leading colon as magic.
		in.WriteString("./" + strings.TrimPrefix(path, ig.folder) + "\x00")
	}
	out, err := ig.git.pipe(ctx, in.String(), "check-ignore", "--no-index", "--stdin", "-z")
	if err != nil && !isExitOne(err) {
		return nil, err
	}
	matched := fields(out)
	for i, path := range matched {
		matched[i] = ig.folder + strings.TrimPrefix(path, "./")
	}
	return matched, nil
}

// Ignore adds files in a folder to .git/info/exclude of the repository around it. It reports whether there is one.
func Ignore(ctx context.Context, dir string, names []string) (inRepository bool, err error) {
	ig := &ignoreRules{git: readingGit(resolve(dir))}
	if found, err := ig.findRepository(ctx); !found {
		return false, err
	}
	prefix, err := ig.git.text(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return true, err
	}
	exclude := ig.sources[0]
	if err := os.MkdirAll(filepath.Dir(exclude), 0o750); err != nil {
		return true, err
	}
	f, err := os.OpenFile(exclude, os.O_RDWR|os.O_CREATE|os.O_APPEND|safeOpenFlags, 0o644) //nolint:gosec // as git makes it
	if err != nil {
		return true, err
	}
	rules, err := io.ReadAll(f)
	var missing strings.Builder
	for _, name := range names {
		if rule := "\n/" + patternEscapes.Replace(prefix) + name; !strings.Contains("\n"+string(rules)+"\n", rule+"\n") {
			missing.WriteString(rule)
		}
	}
	if err == nil && missing.Len() > 0 {
		_, err = f.WriteString("\n# Errand's data" + missing.String() + "\n")
	}
	return true, errors.Join(err, f.Close())
}

var patternEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, "\n", "?")

// digestRules adds the content of ignore files to a digest. Git's answers for a folder can be cached while its digest is
// unchanged.
func digestRules(digest [32]byte, files ...string) [32]byte {
	for _, file := range files {
		rules, _, _ := readFile(resolve(file), DefaultMaxFileSize) // Git also treats an unreadable file as empty.
		digest = sha256.Sum256(fmt.Appendf(digest[:], "%s\x00%s", file, rules))
	}
	return digest
}
