// Package manifest proposes a project's checks from the files that say how it is built, such as go.mod, package.json
// and its Makefile. It only reads them, and runs nothing.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The roles that a check can have. They are the checks' names, unless several languages fill one role.
const (
	roleTest      = "test"
	roleLint      = "lint"
	roleTypecheck = "typecheck"
	roleBuild     = "build"
)

var roles = []string{roleTest, roleLint, roleTypecheck, roleBuild}

// maxFileSize is far more than any manifest has.
const maxFileSize = 8 << 20

// Check is a proposed check.
type Check struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	// Source is the file that it comes from.
	Source string `json:"source"`
}

// Proposal is what a project's manifests suggest.
type Proposal struct {
	Checks []Check `json:"checks"`
	// LeftOut has a sentence for each script or target that looks like a check, but cannot be one.
	LeftOut []string `json:"leftOut"`
}

// Propose returns the checks for the project in dir. For each role it prefers the project's own entry point, such as
// "make test", to the commands of its languages. It fails if a manifest cannot be parsed.
func Propose(dir string) (*Proposal, error) {
	p := &project{dir: dir, leftOut: []string{}}
	for _, detect := range []func() error{p.makefile, p.taskfile, p.goModule, p.node, p.deno, p.cargo, p.python, p.maven, p.gradle, p.composer, p.others} {
		if err := detect(); err != nil {
			return nil, err
		}
	}
	proposal := &Proposal{Checks: []Check{}, LeftOut: p.leftOut}
	for _, role := range roles {
		found := slices.DeleteFunc(slices.Clone(p.found), func(c candidate) bool { return c.Name != role })
		if len(found) > 0 && found[0].language == entryPoint {
			found = found[:1]
		}
		for _, c := range found {
			if len(found) > 1 {
				c.Name += "-" + c.language
			}
			proposal.Checks = append(proposal.Checks, c.Check)
		}
	}
	return proposal, nil
}

// entryPoint is the language of a command that covers the whole project.
const entryPoint = ""

// candidate is a check whose Name is still its role.
type candidate struct {
	Check
	language string
}

type project struct {
	dir     string
	found   []candidate
	leftOut []string
}

func (p *project) add(role, language, source, command string) {
	p.found = append(p.found, candidate{Check{role, command, source}, language})
}

func (p *project) leaveOut(source, command, reason string) {
	p.leftOut = append(p.leftOut, fmt.Sprintf("Left out %q of %s, because it %s.", command, source, reason))
}

// first returns the first of the names that is a file of the project, or "".
func (p *project) first(names ...string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(p.dir, name)); err == nil && info.Mode().IsRegular() {
			return name
		}
	}
	return ""
}

// parse passes the text of the first of the named files that exists to a parser, and returns that file's name. It returns
// "" if none exists.
func (p *project) parse(parser func([]byte) error, names ...string) (name string, err error) {
	if name = p.first(names...); name == "" {
		return "", nil
	}
	data, err := readText(filepath.Join(p.dir, name))
	if err == nil {
		err = parser(data)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, err)
	}
	return name, nil
}

// readText reads UTF-8, or the encoding given by a byte-order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	return data, err
}
