package patchlines

import (
	"cmp"
	"slices"
)

// NoAuthor stands for a line that none of the steps wrote or deleted.
const NoAuthor = -1

// Blame returns, for each line of a whole patch, the index of the step that added or deleted it. The steps are patches of the
// same file, oldest first. Other people may have edited the file between them, so a line is recognized by its text, and the
// numbers only choose among equal lines.
func Blame(whole []Line, steps [][]Line) (authors []int) {
	var added, deleted []trace
	for author, step := range steps {
		added, deleted = applyStep(added, deleted, step, author)
	}
	candidates := map[Kind]map[string][]trace{Added: byText(added), Deleted: byText(deleted)}
	for _, line := range whole {
		number := line.New
		if line.Kind == Deleted {
			number = line.Old
		}
		authors = append(authors, nearest(candidates[line.Kind][line.Text], number))
	}
	return authors
}

// trace is a line that a step added, with its number now, or one that it deleted, with its number before the first step.
type trace struct {
	number, author int
	text           string
}

// applyStep renumbers the lines that earlier steps added, and records what this one does. added is in the order of its numbers.
func applyStep(added, deleted []trace, step []Line, author int) (nowAdded, nowDeleted []trace) {
	earlierDeletions := slices.SortedFunc(slices.Values(deleted), func(a, b trace) int { return cmp.Compare(a.number, b.number) })
	shift, next, skipped := 0, 0, 0
	keepBefore := func(number int) {
		for ; next < len(added) && added[next].number < number; next++ {
			kept := added[next]
			kept.number += shift
			nowAdded = append(nowAdded, kept)
		}
	}
	for _, line := range step {
		keepBefore(line.Old)
		switch {
		case line.Kind == Added:
			nowAdded = append(nowAdded, trace{line.New, author, line.Text})
			shift++
		case line.Kind != Deleted:
		case next < len(added) && added[next].number == line.Old && added[next].text == line.Text:
			next++
			shift--
		default:
			// Its first number is that of the original lines, without the additions before it and with the deletions.
			for skipped < len(earlierDeletions) && earlierDeletions[skipped].number <= line.Old-next+skipped {
				skipped++
			}
			deleted = append(deleted, trace{line.Old - next + skipped, author, line.Text})
			shift--
		}
	}
	if len(added) > 0 {
		keepBefore(added[len(added)-1].number + 1)
	}
	slices.SortStableFunc(nowAdded, func(a, b trace) int { return cmp.Compare(a.number, b.number) })
	return nowAdded, deleted
}

// byText sorts each text's traces by number, and the latest author first.
func byText(traces []trace) map[string][]trace {
	slices.SortFunc(traces, func(a, b trace) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(b.author, a.author)) })
	groups := map[string][]trace{}
	for _, t := range traces {
		groups[t.text] = append(groups[t.text], t)
	}
	return groups
}

func nearest(traces []trace, number int) (author int) {
	if len(traces) == 0 {
		return NoAuthor
	}
	i, _ := slices.BinarySearchFunc(traces, number, func(t trace, number int) int { return cmp.Compare(t.number, number) })
	if i == len(traces) || i > 0 && number-traces[i-1].number < traces[i].number-number {
		i--
	}
	return traces[i].author
}
