package secret

// matcher is an Aho-Corasick automaton, which finds many values in one pass over a text. Unlike the available
// libraries, it also reports a partial match at the point where the text ends or was truncated.
type matcher struct {
	nodes []node     // nodes[0] is the root
	first [256]int32 // the root's children
}

// node is a trie node: a prefix of one or more values.
type node struct {
	char           byte
	child, sibling int32
	// fallback is the node of the longest proper suffix.
	fallback int32
	// whole is the length of the longest secret that ends at this node. part is the length of the longest partial match.
	whole, part int32
}

var noValues = newMatcher(nil)

func newMatcher(values map[value]bool) *matcher {
	m := &matcher{nodes: make([]node, 1)}
	for v := range values {
		m.insert(v)
	}
	// Breadth first, so that a node's fallback is complete before the node is.
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		for i := m.nodes[parent].child; i != 0; i = m.nodes[i].sibling {
			if n := &m.nodes[i]; parent != 0 {
				n.fallback = m.next(m.nodes[parent].fallback, n.char)
				n.whole, n.part = max(n.whole, m.nodes[n.fallback].whole), max(n.part, m.nodes[n.fallback].part)
			}
			queue = append(queue, i)
		}
	}
	return m
}

func (m *matcher) insert(v value) {
	var at, length int32
	for i, char := range []byte(v.prefix + v.secret) {
		next := m.child(at, char)
		if next == 0 {
			next = int32(len(m.nodes)) //nolint:gosec // Files are read only up to MaxFileSize.
			m.nodes = append(m.nodes, node{char: char, sibling: m.nodes[at].child})
			if m.nodes[at].child = next; at == 0 {
				m.first[char] = next
			}
		}
		if at = next; i >= len(v.prefix) {
			length++
		}
		if !v.withheld && int(length) < len(v.secret) {
			m.nodes[at].part = max(m.nodes[at].part, length)
		}
	}
	m.nodes[at].whole = max(m.nodes[at].whole, length)
}

// child returns 0 if there is none.
func (m *matcher) child(at int32, char byte) int32 {
	if at == 0 {
		return m.first[char]
	}
	i := m.nodes[at].child
	for i != 0 && m.nodes[i].char != char {
		i = m.nodes[i].sibling
	}
	return i
}

func (m *matcher) next(at int32, char byte) int32 {
	for ; at != 0; at = m.nodes[at].fallback {
		if next := m.child(at, char); next != 0 {
			return next
		}
	}
	return m.first[char]
}

func (m *matcher) find(s string, found *findings) {
	var secrets []span
	var at int32
	for i := range len(s) {
		if at = m.next(at, s[i]); at == 0 {
			continue
		}
		whole, part, end := int(m.nodes[at].whole), int(m.nodes[at].part), i+1
		if whole > 0 {
			secrets = appendMerged(secrets, span{end - whole, end})
		}
		// A very short partial match counts only at the start of a word, as many words end with some secret's first letter.
		if part > 0 && isTruncatedAt(s, end) && (part >= minPart || (isAlphanumeric(s[end-part]) && startsWord(s, end-part))) {
			found.unfinished = append(found.unfinished, span{end - part, end})
		}
	}
	found.secrets = append(found.secrets, secrets...)
}
