//go:build linux || darwin

package gitguard

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/base/text"
)

const (
	maxNotices = 20   // from one call
	maxNamed   = 8    // things in one notice
	maxCommand = 2000 // bytes that a person is asked to copy
)

func (g *Guard) notify(format string, args ...any) {
	if notice := text.Sanitize(fmt.Sprintf(format, args...)); !slices.Contains(g.notices, notice) && len(g.notices) <= maxNotices {
		g.notices = append(g.notices, notice)
	}
}

func (g *Guard) takeNotices() []string {
	notices := g.notices
	if g.notices = nil; len(notices) > maxNotices {
		notices[maxNotices] = "More files in git directories were repaired or disabled than are listed here."
	}
	return notices
}

// lossNotice returns a notice with one command that restores everything. A command that is unfit for copying is saved
// as a script in the store.
func (g *Guard) lossNotice(l loss) (string, error) {
	command := strings.Join(l.commands, " && ")
	if len(command) > maxCommand || !printable(command) {
		script := filepath.Join(g.store, scriptsFolder, key(g.state.Name)+".sh")
		if err := atomicfile.Write(script, []byte("set -e\n"+lines(l.commands)), atomicfile.Private); err != nil {
			return "", err
		}
		command = "sh " + quote(script)
	}
	return fmt.Sprintf("During this prompt, %s. The commits are kept for %d days under %s. If that was not intended, restore everything with: %s",
		listSome(l.names), int(keepSaved.Hours()/24), savedRefs, command), nil
}

func listSome(items []string) string {
	if len(items) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxNamed], ", "), len(items)-maxNamed)
	}
	return english.WordSeries(items, "and")
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) })
}

// display formats a name that the agent may have chosen as one line of printable characters.
func display(s string) string {
	if printable(s) && len(s) <= text.MaxLine {
		return s
	}
	return quoteForReading(s)
}

func quoteForReading(s string) string { return strconv.Quote(text.Prefix(s, text.MaxLine)) }

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// quote makes s one word of a shell command.
func quote(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
