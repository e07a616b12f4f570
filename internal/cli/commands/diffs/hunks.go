package diffs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/patchlines"
)

// filePatch is one file's part of a patch.
type filePatch struct {
	// header is everything before the first hunk. For a file without hunks, such as a binary one, it is the whole part.
	header string
	lines  []patchlines.Line
}

// splitPatch splits a patch by file. Every line of a hunk starts with a space, + or -, so no content looks like a header.
func splitPatch(patch string) (files []filePatch) {
	const start = "\ndiff --git "
	for _, part := range strings.Split("\n"+strings.TrimSuffix(patch, "\n"), start)[1:] {
		header, hunks, _ := strings.Cut(start[1:]+part, "\n@@ ")
		// Parse drops a carriage return at a line's end, which may be the whole change.
		files = append(files, filePatch{header, patchlines.Parse("@@ " + showCarriageReturns(hunks))})
	}
	return files
}

func showCarriageReturns(s string) string { return strings.ReplaceAll(s, "\r", "␍") }

// path returns the path under which a diff lists the file, and whether the file is there both before and after the change.
func (f *filePatch) path() (path string, isOnBothSides bool) {
	sides := 0
	for line := range strings.SplitSeq(f.header, "\n") {
		if !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
			continue
		}
		name := strings.TrimSuffix(line[len("+++ "):], "\t") // Git ends a name that has a space with a tab.
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if name != "/dev/null" {
			_, path, _ = strings.Cut(name, "/")
			sides++
		}
	}
	return path, sides == 2
}

// withUnchangedLines fills the gaps around a file's hunks from its text after the change.
func withUnchangedLines(lines []patchlines.Line, content string) (all []patchlines.Line) {
	texts := slices.Collect(strings.Lines(showCarriageReturns(content)))
	next := patchlines.Line{Kind: patchlines.Context, Old: 1, New: 1}
	fillBefore := func(end int) {
		for ; next.New < end && next.New <= len(texts); next.Old, next.New = next.Old+1, next.New+1 {
			next.Text = strings.TrimSuffix(texts[next.New-1], "\n")
			all = append(all, next)
		}
	}
	for _, line := range lines {
		fillBefore(line.New)
		all = append(all, line)
		next.Old, next.New = numbersAfter(line)
	}
	fillBefore(len(texts) + 1)
	return all
}

// numbersAfter returns the numbers of the line that directly follows one.
func numbersAfter(line patchlines.Line) (oldNumber, newNumber int) {
	switch line.Kind {
	case patchlines.Added:
		return line.Old, line.New + 1
	case patchlines.Deleted:
		return line.Old + 1, line.New
	default:
		return line.Old + 1, line.New + 1
	}
}

// hunksOf groups the changed lines into hunks, with up to that many unchanged lines on each side of a change.
func hunksOf(lines []patchlines.Line, context int) (hunks [][]patchlines.Line) {
	isNear := make([]bool, len(lines))
	markAfterChanges := func(i, left int) int {
		if lines[i].Kind != patchlines.Context {
			isNear[i] = true
			return context
		}
		isNear[i] = isNear[i] || left > 0
		return left - 1
	}
	for i, ahead, behind := 0, 0, 0; i < len(lines); i++ {
		ahead, behind = markAfterChanges(i, ahead), markAfterChanges(len(lines)-1-i, behind)
	}
	var nextOld, nextNew int
	for i, line := range lines {
		if !isNear[i] {
			continue
		}
		if len(hunks) == 0 || line.Old != nextOld || line.New != nextNew {
			hunks = append(hunks, nil)
		}
		hunks[len(hunks)-1] = append(hunks[len(hunks)-1], line)
		nextOld, nextNew = numbersAfter(line)
	}
	return hunks
}
