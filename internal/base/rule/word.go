package rule

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// unknown is the placeholder for a part of a word that is only known at run time, such as a variable's value.
const unknown = "\x00"

// The limits on brace expansion. A word that exceeds one of them is treated as unknown.
const (
	maxBraceWord    = 1000 // bytes
	maxBraceResults = 64
)

var assignment = regexp.MustCompile(`^[A-Za-z_]\w*\+?=`)

// word is one argument of a command.
type word struct {
	text string // with its quotes removed
	glob string // the same as a file name pattern: a *, ? or [ that was quoted has a backslash before it
}

func literal(text string) word { return word{text: text, glob: pattern.QuoteMeta(text, 0)} }

func (w word) isKnown() bool { return !strings.Contains(w.text, unknown) }

func (w word) isOption() bool { return len(w.text) > 1 && w.text[0] == '-' }

func (w word) isGlob() bool { return w.text != "[" && pattern.HasMeta(w.glob, 0) }

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
}

// programName returns a program's name without its folder or ".exe", in lower case since file systems may ignore case.
func programName(file string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(file)), ".exe")
}

// expandWord returns the words that w stands for, which are several if it has braces: {a,b}.
func expandWord(w *syntax.Word) []word {
	hasBrace := slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.Contains(lit.Value, "{")
	})
	if !hasBrace {
		return []word{readWord(w)}
	}
	if w.End().Offset()-w.Pos().Offset() > maxBraceWord {
		return []word{literal(unknown)}
	}
	split := *w // SplitBraces modifies its argument into a form that syntax.Walk rejects, so use a copy.
	syntax.SplitBraces(&split)
	var words []word
	for expanded, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(words) == maxBraceResults {
			return []word{literal(unknown)}
		}
		words = append(words, readWord(expanded))
	}
	return words
}

// readWord removes a word's quotes. It does not use package expand, which cannot leave a part of a word unknown.
func readWord(w *syntax.Word) word {
	if w == nil {
		return word{}
	}
	var b wordBuilder
	b.addParts(w.Parts, false)
	return word{text: b.text.String(), glob: b.glob.String()}
}

type wordBuilder struct{ text, glob strings.Builder }

func (b *wordBuilder) addParts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.addEscaped(part.Value, quoted)
		case *syntax.DblQuoted:
			b.addParts(part.Parts, true)
		case *syntax.SglQuoted:
			value := part.Value
			if part.Dollar {
				value, _, _ = expand.Format(&expand.Config{}, value, nil) // Without arguments it only reads escapes.
			}
			b.add(value, true)
		default:
			b.add(unknown, true)
		}
	}
}

// addEscaped adds text in which a backslash escapes the next character. Inside double quotes only a few characters can
// be escaped.
func (b *wordBuilder) addEscaped(s string, quoted bool) {
	for s != "" {
		before, after, found := strings.Cut(s, `\`)
		b.add(before, quoted)
		if found && (after == "" || quoted && !strings.ContainsAny(after[:1], "\"\\$`")) {
			b.add(`\`, true)
		} else if found {
			b.add(after[:1], true)
			after = after[1:]
		}
		s = after
	}
}

func (b *wordBuilder) add(s string, quoted bool) {
	b.text.WriteString(s)
	if quoted {
		s = pattern.QuoteMeta(s, 0)
	}
	b.glob.WriteString(s)
}
