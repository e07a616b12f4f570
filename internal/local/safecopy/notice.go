package safecopy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"mvdan.cc/sh/v3/syntax"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
)

// maxNamed is how many files one list in a notice names.
const maxNamed = 8

// describe returns the notice for a loss. The restore command comes last, and contains no name that the agent could have chosen.
func (s *Store) describe(l loss, archive, project string) (string, error) {
	var sentences []string
	if len(l.deleted) > 0 {
		sentences = append(sentences, "Deleted: "+listSome(l.deleted)+".")
	}
	if len(l.changed) > 0 {
		sentences = append(sentences, "Changed: "+listSome(l.changed)+".")
	}
	if len(l.uncopied) > 0 {
		sentences = append(sentences, fmt.Sprintf(
			"Deleted with no complete copy: %s. Errand copies only what it can read, up to %s a file, and %s and %d files a project.",
			listSome(l.uncopied), formatSize(s.limits.fileSize), formatSize(s.limits.totalSize), s.limits.files))
	}
	if archive != "" {
		from, err := syntax.Quote(archive, syntax.LangBash)
		if err != nil {
			return "", err
		}
		to, err := syntax.Quote(project, syntax.LangBash)
		if err != nil {
			return "", err
		}
		sentences = append(sentences, fmt.Sprintf("The earlier versions are kept for %d days, or until all that are kept exceed %s. "+
			"If that was not intended, put them back in place of the present ones with: tar -xpf %s -C %s",
			keepDays, formatSize(s.limits.keptSize), from, to))
	}
	if len(sentences) == 0 {
		return "", nil
	}
	return "During this prompt, files changed that undo does not cover, such as those that git ignores. " + strings.Join(sentences, " "), nil
}

func formatSize(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }

// listSome names files of secrets first, so that a long list does not hide them.
func listSome(names []string) string {
	isOrdinary := func(name string) bool { return !secret.IsFile(name) }
	ordered := slices.Concat(slices.DeleteFunc(slices.Clone(names), isOrdinary), slices.DeleteFunc(slices.Clone(names), secret.IsFile))
	var words []string
	for _, name := range ordered[:min(len(ordered), maxNamed)] {
		words = append(words, strconv.Quote(text.Prefix(name, text.MaxLine)))
	}
	if len(names) > maxNamed {
		words = append(words, fmt.Sprintf("%d more", len(names)-maxNamed))
	}
	return english.WordSeries(words, "and")
}
