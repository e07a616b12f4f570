package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/untrusted"
)

// homeToolchains are where version managers keep what they install, under the home folder. Those that end in * have
// each entry shown by itself, so that a program can install another beside them.
var homeToolchains = []string{
	".asdf", ".config/mise", ".gem/ruby", ".ghcup", ".jdks", ".local/lib", ".local/share/fnm", ".local/share/mise", ".nix-profile",
	".nvm", ".opam", ".pyenv", ".rbenv", ".rustup", ".rvm", ".sdkman", ".tool-versions", ".volta", "sdk",
	".cache/ms-playwright/*", ".local/share/uv/python/*",
}

// toolchainVariables name installations, libraries and certificates. Their values are lists of paths.
var toolchainVariables = []string{
	"ANDROID_HOME", "ASDF_DATA_DIR", "CLASSPATH", "CONDA_PREFIX", "DOTNET_ROOT", "GEM_PATH", "GOROOT", "JAVA_HOME", "LD_LIBRARY_PATH",
	"MISE_DATA_DIR", "NODE_PATH", "NVM_DIR", "PIP_FIND_LINKS", "PKG_CONFIG_PATH", "PLAYWRIGHT_BROWSERS_PATH", "PYENV_ROOT",
	"PYTHONPATH", "RUSTUP_HOME", "VIRTUAL_ENV",
	"CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE",
}

// installationMarkers are entries that identify a folder as holding only a program's installation.
var installationMarkers = []string{"pkg/tool", "pyvenv.cfg", "conda-meta", "jmods", "shims"}

// installationParts are the subfolders that are exposed of any other folder with a bin and a lib. Such a folder could
// also be someone's application or dotfiles, with credentials beside those subfolders.
var installationParts = []string{"lib", "lib64", "libexec", "include", "share", "boot", "conf", "release"}

// toolchainFinder collects the paths that the programs on the PATH need.
type toolchainFinder struct {
	env      environment
	projects []string
	found    []string
	scanned  map[string]bool
}

// findToolchains returns what a full sandbox must show for these command lines and the programs on the PATH to run.
func findToolchains(env environment, projects []string, commandLines [][]string) []string {
	f := &toolchainFinder{env: env, projects: projects, scanned: map[string]bool{}}
	for _, dir := range filepath.SplitList(env.get("PATH")) {
		f.addBinFolder(dir)
	}
	for _, pattern := range fspath.JoinEach(env.home(), homeToolchains...) {
		if dir, each := strings.CutSuffix(pattern, "*"); each {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
					f.add(filepath.Join(dir, entry.Name()))
				}
			}
		} else {
			f.add(pattern)
		}
	}
	for _, name := range toolchainVariables {
		for _, path := range filepath.SplitList(env.get(name)) {
			f.add(path)
		}
	}
	for _, line := range commandLines {
		for _, word := range line {
			if _, value, isFlag := strings.Cut(word, "="); isFlag && !filepath.IsAbs(word) {
				word = value
			}
			f.addProgram(word)
			f.addWrappedPrograms(word)
		}
	}
	slices.Sort(f.found)
	return slices.Compact(f.found)
}

// add records a path if it may be exposed, and reports whether it did.
func (f *toolchainFinder) add(path string) bool {
	if !filepath.IsAbs(path) || !exists(path) || f.isInProject(path) || f.isShared(realPath(path)) {
		return false
	}
	f.found = append(f.found, filepath.Clean(path))
	return true
}

// isInProject reports whether a path passes through a project, where an agent could have made it a link to anywhere.
func (f *toolchainFinder) isInProject(path string) bool {
	return slices.ContainsFunc(f.projects, func(project string) bool {
		return slices.ContainsFunc(fspath.Ancestors(filepath.Clean(path)), func(above string) bool { return fspath.Contains(project, realPath(above)) })
	})
}

// isShared reports whether a folder holds many programs' files or a person's files, and so must not be exposed as a whole.
func (f *toolchainFinder) isShared(path string) bool {
	home := f.env.home()
	return fspath.Contains(path, home) || slices.Contains(personalFolders, path) || path == realPath("/var/tmp") || path == f.env.get("TMPDIR") ||
		slices.Contains(fspath.JoinEach(home, ".local", ".local/share", ".config", ".cache", ".cargo", ".claude", ".codex", ".gemini"), path)
}

// addBinFolder adds a folder of programs, its installation, and those of the programs that it links to.
func (f *toolchainFinder) addBinFolder(dir string) {
	if f.scanned[dir] || !f.add(dir) {
		return
	}
	f.scanned[dir] = true
	f.addInstallation(filepath.Clean(dir))
	f.addInstallation(realPath(dir))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			f.addLinkTargets(filepath.Join(realPath(dir), entry.Name()))
		}
	}
}

// addProgram adds a file, and what it is installed with.
func (f *toolchainFinder) addProgram(path string) {
	if !filepath.IsAbs(path) || !exists(path) || f.isInProject(path) {
		return
	}
	f.addInstallation(filepath.Dir(path))
	f.addInstallation(realPath(filepath.Dir(path)))
	if f.add(path) {
		f.addLinkTargets(path)
	}
}

// addLinkTargets follows a chain of symbolic links. Most lead to the system's own folders, which are visible anyway.
func (f *toolchainFinder) addLinkTargets(link string) {
	target, err := os.Readlink(link)
	if err != nil {
		return
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	if !f.scanned[target] && !fspath.Contains("/usr", target) && filepath.Dir(target) != filepath.Dir(link) {
		f.scanned[target] = true
		f.addProgram(target)
	}
}

// addInstallation adds the installation that a folder of programs is part of, if it is part of one.
func (f *toolchainFinder) addInstallation(dir string) {
	if above, _, isPackage := strings.Cut(dir+"/", "/node_modules/"); isPackage {
		f.add(filepath.Join(above, "node_modules"))
		return
	}
	isBin := slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(dir))
	top := dir
	if isBin {
		top = filepath.Dir(dir)
	}
	switch {
	case f.isShared(realPath(top)):
		return
	case slices.ContainsFunc(fspath.JoinEach(top, installationMarkers...), exists):
		f.add(top)
	case slices.ContainsFunc(fspath.JoinEach(top, "lib", "libexec"), exists):
		for _, part := range fspath.JoinEach(top, installationParts...) {
			f.add(part)
		}
	default:
		return
	}
	if isBin {
		f.addBinFolder(dir) // A virtual environment links to its interpreter.
	}
}

// scriptPath matches an absolute path in a script, or one under the home folder.
var scriptPath = regexp.MustCompile(`(?:\$HOME|\$\{HOME\}|~)?/[\w@./+-]+`)

// addWrappedPrograms adds the programs that a short script starts, as the wrappers of installers do.
func (f *toolchainFinder) addWrappedPrograms(script string) {
	const longestWrapper = 16 << 10
	if !filepath.IsAbs(script) || f.isInProject(script) {
		return
	}
	script = realPath(script)
	content, err := untrusted.ReadFile(filepath.Dir(script), filepath.Base(script), longestWrapper)
	if err != nil || !strings.HasPrefix(string(content), "#!") {
		return
	}
	for _, path := range scriptPath.FindAllString(string(content), -1) {
		if path[0] != '/' {
			path = f.env.home() + path[strings.IndexByte(path, '/'):]
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || strings.Contains(path, "/node_modules/")) {
			f.addProgram(path)
		}
	}
}
