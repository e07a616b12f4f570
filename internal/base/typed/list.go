package typed

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	// listItem matches a line with a bullet or a number, a checkbox, or both. The first two groups capture the checkbox's
	// content, with and without a bullet before it. The third captures the text.
	listItem = regexp.MustCompile(`^(?:(?:[-*+•]|\d{1,9}[.)])(?:[\s\pZ]+|$)(?:\[([\pZxX]?)\](?:[\s\pZ]+|$))?|\[([\pZxX])\][\s\pZ]+)(.*)$`)
	heading  = regexp.MustCompile(`^#{1,6}(?:[\s\pZ]|$)`)
	rule     = regexp.MustCompile(`^(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,}|={3,})$`)
	comment  = regexp.MustCompile(`^<!--.*-->$`)
	fence    = regexp.MustCompile("^(?:```|~~~)")
)

type line struct {
	number, indent int
	text           string
}

// List splits a text into entries of one line each. In plain text, each non-blank line is an entry. In a Markdown list,
// each item that is not ticked is an entry, joined with the lines indented under it. Headings, rules, comments, ticked
// items and a line that introduces items with a colon are left out. Any other text between items is an error.
func List(content string) ([]string, error) {
	var lines []line
	var plain []string
	for i, raw := range lineEnd.Split(content, -1) {
		if text := strings.TrimSpace(raw); text != "" {
			margin, _, _ := strings.Cut(raw, text)
			lines = append(lines, line{i + 1, utf8.RuneCountInString(margin) + 3*strings.Count(margin, "\t"), text})
			plain = append(plain, text)
		}
	}
	if !slices.ContainsFunc(lines, line.isItem) {
		return plain, nil
	}
	return openItems(lines)
}

func (l line) isItem() bool { return listItem.MatchString(l.text) && !rule.MatchString(l.text) }

func (l line) isTicked() bool {
	parts := listItem.FindStringSubmatch(l.text)
	return parts != nil && strings.EqualFold(parts[1]+parts[2], "x")
}

func (l line) isOpenBox() bool {
	parts := listItem.FindStringSubmatch(l.text)
	return parts != nil && parts[1]+parts[2] != "" && !l.isTicked()
}

// isUnder reports whether a line is nested in an item. An indent of one space is taken as a typo, not as nesting.
func (l line) isUnder(item *line) bool { return item != nil && l.indent >= item.indent+2 }

func openItems(lines []line) ([]string, error) {
	var items [][]string
	var open, ticked *line // the items that later lines may be nested in
	for i, l := range lines {
		if !l.isUnder(open) {
			open = nil
		}
		if !l.isUnder(ticked) {
			ticked = nil
		}
		var next line
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		switch {
		case rule.MatchString(l.text), comment.MatchString(l.text), ticked != nil && !l.isOpenBox():
		case l.isTicked():
			ticked = &l
		case fence.MatchString(l.text):
			return nil, fmt.Errorf("line %d starts a code block, which does not fit on one line; add that item by itself", l.number)
		case open != nil:
			items[len(items)-1] = append(items[len(items)-1], l.text)
		case l.isItem():
			open, ticked = &l, nil
			items = append(items, []string{listItem.FindStringSubmatch(l.text)[3]})
		case heading.MatchString(l.text):
		case next.number == l.number+1 && rule.MatchString(next.text): // an underlined heading
		case strings.HasSuffix(l.text, ":") && next.isItem():
		default:
			return nil, fmt.Errorf(`line %d, %.64q, is in a Markdown list but is no item; start it with "- ", indent it under its item, or remove it`, l.number, l.text)
		}
	}
	var entries []string
	for _, parts := range items {
		if entry := strings.TrimSpace(strings.Join(parts, " ")); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}
