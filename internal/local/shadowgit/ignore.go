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

// ignoring asks git what is ignored in one repository: the project's, or one nested in it. It only ever reads.
type ignoring struct {
	git     git
	folder  string   // where git runs, as a key of index.Folders
	dotGit  uint64   // the inode of the folder's .git, to notice a new repository
	sources []string // the files of rules that the walk does not come across

	indexFile string // "" outside a repository
	indexStat stat
	tracked   map[string]bool // the repository's files and their folders, by path from folder
	unmerged  []string        // those of the files that have unresolved conflicts
}

// ignoringAt returns the rules that start in a folder, or nil if its .git is no repository.
// It fails if there is a repository that git cannot read, since what that ignores is then unknown.
func (r *Repo) ignoringAt(ctx context.Context, folder string, dotGit stat) (*ignoring, error) {
	ig := r.ignores[folder]
	if ig == nil || ig.dotGit != dotGit.Inode || (ig.indexFile == "" && dotGit != stat{}) {
		ig = &ignoring{git: readingGit(r.abs(folder)), folder: folder, dotGit: dotGit.Inode}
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

func (ig *ignoring) findRepository(ctx context.Context) (found bool, err error) {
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
		// A project that the repository around it ignores, as one of dotfiles does, is no part of that repository.
		if _, err := ig.git.text(ctx, "check-ignore", "--quiet", "."); !saidNo(err) {
			return false, err
		}
	}
	ig.indexFile, ig.sources = ig.abs(lines[1]), []string{ig.abs(lines[2])}
	for ; strings.HasPrefix(up, "../"); up = up[len("../"):] {
		ig.sources = append(ig.sources, ig.abs(up+".gitignore"))
	}
	return true, nil
}

// checkNotDamaged fails if git has passed over a repository in or above the folder, as it does one that it cannot read.
func (ig *ignoring) checkNotDamaged() error {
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

// checkNoRepositoryIn fails if a folder's .git has an index or rules, or may have.
func checkNoRepositoryIn(dir string) error {
	for _, name := range []string{"index", "info/exclude"} {
		if _, err := os.Lstat(filepath.Join(dir, ".git", name)); err == nil || errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("git cannot use the repository in %s; see what git status says there", dir)
		}
	}
	return nil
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
func (ig *ignoring) readTracked(ctx context.Context) error {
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
		for path := range lineage(file) {
			ig.tracked[path] = true
		}
	}
	return nil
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

// Ignore adds files in a folder to .git/info/exclude of the repository around it. It reports whether there is one.
func Ignore(ctx context.Context, dir string, names []string) (inRepository bool, err error) {
	ig := &ignoring{git: readingGit(resolve(dir))}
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
	f, err := os.OpenFile(exclude, os.O_RDWR|os.O_CREATE|os.O_APPEND|plainOpen, 0o644) //nolint:gosec // as git makes it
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

// digestRules adds files of rules to a digest. Git's answers for a folder hold for as long as its digest does.
func digestRules(digest [32]byte, files ...string) [32]byte {
	for _, file := range files {
		rules, _, _ := readFile(resolve(file), DefaultMaxFileSize) // to git too, an unreadable file has no rules
		digest = sha256.Sum256(fmt.Appendf(digest[:], "%s\x00%s", file, rules))
	}
	return digest
}
