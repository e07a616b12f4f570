package rule

import (
	"path"
	"slices"
	"strings"
)

// maxFoundFiles is the maximum number of globs used to describe the files that one find command matches.
const maxFoundFiles = 64

var (
	deleters       = []string{"rm", "unlink", "shred", "rimraf"}
	findRunActions = []string{"-exec", "-execdir", "-ok", "-okdir"}
)

// Deletes returns what a command line would delete with rm, unlink, shred, rimraf or find, without repeats.
//
// Each is a glob with forward slashes, as path.Match reads it, except that a part "**" stands for any number of folders.
// It is relative to where the line starts, unless it begins with "/" or "~". A path that depends on a variable is left
// out, and a cd to such a path is ignored.
func Deletes(command string) []string {
	var globs []string
	seen := map[string]bool{}
	size := 0
	for _, c := range parseLine(command).all {
		for _, file := range c.deletes() {
			if !file.isKnown() || file.text == "" || size > maxWordBytes {
				continue
			}
			glob := resolve(c.dir, file.glob)
			if size += len(glob); !seen[glob] {
				seen[glob] = true
				globs = append(globs, glob)
			}
		}
	}
	return globs
}

// deletes returns the files that c itself deletes, relative to c.dir.
func (c *command) deletes() []word {
	switch name := c.program(); {
	case slices.Contains(deleters, name):
		return operands(c.words[1:])
	case name == "find" && slices.Contains(texts(c.words), "-delete"):
		return foundFiles(c)
	}
	return nil
}

// foundFiles returns globs that cover the files that a find command matches. Only its -name tests narrow the globs.
func foundFiles(find *command) []word {
	args := find.words[1:]
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P"}, args[0].text) {
		args = args[1:]
	}
	var roots []word
	for ; len(args) > 0 && !args[0].isOption() && args[0].text != "(" && args[0].text != "!"; args = args[1:] {
		roots = append(roots, args[0])
	}
	if len(roots) == 0 {
		roots = []word{literal(".")}
	}
	names, depth := findTests(texts(args))
	if len(names) == 0 || len(roots)*len(names) > maxFoundFiles {
		return roots
	}
	var files []word
	for _, root := range roots {
		for _, name := range names {
			files = append(files, word{text: path.Join(root.text, depth, name), glob: path.Join(root.glob, depth, name)})
		}
	}
	return files
}

// findTests returns the names that a find expression is limited to, if any, and a glob for the folders that it looks in.
func findTests(args []string) (names []string, depth string) {
	depth = "**"
	named := false // whether the current -o alternative has a -name test
	for i := 0; i+1 < len(args); i++ {
		switch arg, next := args[i], args[i+1]; {
		case arg == "-maxdepth" && next == "1":
			depth = ""
		case (arg == "!" || arg == "-not") && next == "(":
			return nil, depth
		case arg == "!" || arg == "-not":
			i++
		case arg == "-name" || arg == "-iname":
			names, named = append(names, next), true
		case arg == "-prune" && (next == "-o" || next == "-or"):
			names, named = nil, false // The names before -prune are skipped, not matched.
			i++
		case arg == "-o" || arg == "-or":
			if !named {
				return nil, depth
			}
			named = false
		}
	}
	if !named {
		return nil, depth
	}
	return names, depth
}

// deletesRepository reports whether c deletes a .git folder, or something in it other than a stale lock.
func deletesRepository(c *command) bool {
	inRepository := hasGitFolder(c.dir)
	return slices.ContainsFunc(c.deletes(), func(file word) bool {
		if strings.HasSuffix(file.text, ".lock") {
			return false
		}
		return hasGitFolder(file.glob) || inRepository && !path.IsAbs(file.text) && !strings.HasPrefix(file.text, "../")
	})
}

func hasGitFolder(glob string) bool {
	for part := range strings.SplitSeq(path.Clean(glob), "/") {
		// A shell's * does not match a leading dot. Its [!x] is path.Match's [^x].
		if ok, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), ".git"); ok && part[0] == '.' {
			return true
		}
	}
	return false
}
