// Package secret recognizes secrets, in variables, files and text, and masks them.
//
// A [Masker] knows two kinds: tokens of well-known formats, and the values that it has found in an environment and in
// files of secrets. Its cost is linear in the text, however many values it knows.
package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Hidden is the text that replaces a secret.
const Hidden = "[hidden]"

// minPart is the minimum length at which the start of a truncated secret is masked.
const minPart = 4

// Masker hides secrets in text. It never forgets one, and is safe for concurrent use.
// The zero value knows only the well-known formats, and so does a nil Masker.
type Masker struct {
	mu      sync.Mutex // guards the rest
	values  map[value]bool
	matcher *matcher // nil if values has changed since it was built
	files   map[string]*watchedFile
	folders map[string]*watchedFolder
}

// Mask hides the tokens of well-known formats in s.
func Mask(s string) string { return (*Masker)(nil).Mask(s) }

// AddEnv learns the secrets among NAME=VALUE entries.
func (m *Masker) AddEnv(env []string) { m.addEnv(env, false) }

// AddWithheldEnv is like AddEnv, for variables that the text's author has no access to. Their values are masked only
// when they appear whole. If partial matches were masked too, the author could guess a value one character at a time,
// by watching what gets masked.
func (m *Masker) AddWithheldEnv(env []string) { m.addEnv(env, true) }

func (m *Masker) addEnv(env []string, withheld bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, entry := range env {
		name, content, _ := strings.Cut(entry, "=")
		for _, v := range valuesOf(name, content) {
			v.withheld = withheld
			m.learn(v)
		}
	}
}

func (m *Masker) learn(values ...value) {
	for _, v := range values {
		if !m.values[v] {
			m.values, m.matcher = setKey(m.values, v, true), nil
		}
	}
}

// setKey sets a key in a map that may be nil.
func setKey[K comparable, V any](m map[K]V, key K, v V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = v
	return m
}

// Snapshot returns a Masker with the secrets that m knows now, which does not check files for changes. Use it to mask
// many texts in a row.
func (m *Masker) Snapshot() *Masker { return &Masker{matcher: m.current()} }

// current rereads the files that have changed, and returns a matcher for all known values.
func (m *Masker) current() *matcher {
	if m == nil {
		return noValues
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refresh()
	if m.matcher == nil {
		m.matcher = newMatcher(m.values)
	}
	return m.matcher
}

// Mask replaces each secret in s with [Hidden]. It also hides the start of one that was cut off with an ellipsis.
func (m *Masker) Mask(s string) string { return m.current().mask(s) }

func (m *matcher) mask(s string) string { return hide(s, span{0, len(s)}, m.findAll(s).secrets) }

// findAll finds the known values and the well-known formats in s. In the result, secrets are sorted and do not overlap,
// and every unfinished span reaches the end of s.
func (m *matcher) findAll(s string) (found findings) {
	raw := findFormats(s)
	m.find(s, &raw)
	for _, part := range raw.unfinished {
		if part.end == len(s) {
			found.unfinished = append(found.unfinished, part)
		} else if part.end-part.start >= minPart {
			raw.secrets = append(raw.secrets, part)
		}
	}
	slices.SortFunc(raw.secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, next := range raw.secrets {
		found.secrets = appendMerged(found.secrets, next)
	}
	return found
}

// appendMerged appends a span, merging it with any spans at the end of the list that it touches or overlaps.
func appendMerged(spans []span, next span) []span {
	for len(spans) > 0 && spans[len(spans)-1].end >= next.start {
		last := spans[len(spans)-1]
		spans, next = spans[:len(spans)-1], span{min(last.start, next.start), max(last.end, next.end)}
	}
	return append(spans, next)
}

// hide returns a part of s with the secrets in it replaced.
func hide(s string, part span, secrets []span) string {
	if len(secrets) == 0 {
		return s[part.start:part.end]
	}
	var b strings.Builder
	done := part.start
	for _, secret := range secrets {
		if secret.end > done && secret.start < part.end {
			b.WriteString(s[done:max(done, secret.start)])
			b.WriteString(Hidden)
			done = min(secret.end, part.end)
		}
	}
	b.WriteString(s[done:part.end])
	return b.String()
}

// MaskJSON masks every string in a JSON value, including keys, however it is escaped. All other bytes are unchanged.
func (m *Masker) MaskJSON(data []byte) []byte {
	values := m.current()
	out := make([]byte, 0, len(data))
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(out, data...)
		}
		end := start + 1
		for ; end < len(data) && data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(data))
		literal := data[start:end]
		var s string
		if json.Unmarshal(literal, &s) != nil {
			literal = []byte(values.mask(string(literal)))
		} else if masked := values.mask(s); masked != s {
			literal = []byte(quote(masked, false))
		}
		out, data = append(append(out, data[:start]...), literal...), data[end:]
	}
}

func quote(s string, escapeHTML bool) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(s) // A string always encodes.
	return strings.TrimSuffix(b.String(), "\n")
}

// Choices are the answers that a question offers, both in their original form and masked for display.
type Choices struct{ given, Shown []string }

// MaskChoices masks the answers that a question offers. Answers that become identical get a number to tell them apart.
func (m *Masker) MaskChoices(given []string) Choices {
	values, c := m.current(), Choices{given: given}
	taken := map[string]bool{}
	for _, choice := range given {
		taken[choice] = true
	}
	for i, choice := range given {
		shown := values.mask(choice)
		for shown != choice && taken[shown] {
			shown = fmt.Sprintf("%s (%d)", shown, i+1)
		}
		taken[shown], c.Shown = true, append(c.Shown, shown)
	}
	return c
}

// Given maps a masked choice back to its original. It returns any other answer unchanged.
func (c Choices) Given(answer string) string {
	if i := slices.Index(c.Shown, answer); i >= 0 {
		return c.given[i]
	}
	return answer
}
