// Package gitref checks names of branches without running git.
package gitref

import (
	"regexp"
	"unicode/utf8"
)

const maxNameBytes = 255

// forbidden is what git check-ref-format refuses in a branch's name, and a leading plus sign, which forces a refspec.
var forbidden = regexp.MustCompile(`^[-+/]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|[./]$|^(@|HEAD)$`)

// IsBranchName reports whether git accepts a name for a branch. Git cannot take such a name for an option or an expression.
func IsBranchName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && utf8.ValidString(name) && !forbidden.MatchString(name)
}
