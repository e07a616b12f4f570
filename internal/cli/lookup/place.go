package lookup

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
)

// placeForms are the ways in which editors, compilers and forges write a line of a file. Their groups are the path, the line,
// and the last line of a range.
var placeForms = []*regexp.Regexp{
	regexp.MustCompile(`^(.+)#L?(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?$`), // a.go#L12, a.go#L12-L14
	regexp.MustCompile(`^(.+?):L?(\d{1,9})(?:-L?(\d{1,9})|:\d+)?:?$`),           // a.go:12, a.go:12-14, a.go:12:5
	regexp.MustCompile(`^(.+)\((\d{1,9})()(?:, ?\d+)?\):?$`),                    // a.go(12,5)
}

// ParsePlace reads PATH:LINE. A range means its last line, since a comment quotes the lines before its own.
func ParsePlace(typed string) (path string, line int, err error) {
	for _, form := range placeForms {
		if match := form.FindStringSubmatch(strings.TrimSpace(typed)); match != nil {
			line, _ = strconv.Atoi(cmp.Or(match[3], match[2])) // It is all digits.
			path, err = AbsoluteIfDotted(match[1])
			return path, line, err
		}
	}
	return "", 0, cmdutil.UsageErrorf("%q names no line; write PATH:LINE, such as src/main.go:12", term.Shorten(typed, 80))
}

// AbsoluteIfDotted makes a path absolute if it starts with "./" or "../" and exists, so that it no longer depends on
// the working directory. It returns other paths unchanged.
func AbsoluteIfDotted(arg string) (string, error) {
	if text.Blank(arg) {
		return "", cmdutil.UsageErrorf("the path is empty; name a file or a folder, such as src/main.go")
	}
	slashed := strings.ReplaceAll(arg, `\`, "/")
	if !strings.HasPrefix(slashed, "./") && !strings.HasPrefix(slashed, "../") || typed.ParsePath(arg).Name == "." {
		return arg, nil
	}
	if _, err := os.Lstat(slashed); err != nil {
		return arg, nil
	}
	return filepath.Abs(slashed)
}
