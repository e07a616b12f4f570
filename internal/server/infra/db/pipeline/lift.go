package pipeline

import (
	"strconv"
	"strings"
)

// A statement past these sizes is a bulk one, whose shape is unlikely to come again.
const (
	maxValues = 256
	maxShape  = 8 << 10
)

// statement is SQL with placeholders, and their values as text.
type statement struct {
	shape  string
	values [][]byte
}

// lift turns the literals of finished SQL into parameters. It reports false for what is not one plain statement.
//
// A literal that it is unsure of stays where it is, which is always correct. So it takes only those that follow a
// comparison or stand in a list, and numbers in a list only after VALUES: elsewhere they may name a column.
func lift(sql string) (s statement, ok bool) {
	switch verbOf(sql) {
	case "SELECT", "INSERT", "UPDATE", "DELETE", "WITH":
	default:
		return s, false
	}
	var (
		shape    = make([]byte, 0, min(len(sql), maxShape))
		previous byte // the last that was not white space
		inValues bool
	)
	for len(sql) > 0 {
		token := sql[:tokenLength(sql)]
		compared, listed := strings.IndexByte("=<>", previous) >= 0, previous == '(' || previous == ','
		switch first := sql[0]; {
		case token == "" || first == ';' || first == '$' || strings.HasPrefix(sql, "--") || strings.HasPrefix(sql, "/*"),
			first == '\'' && (previous == 'E' || previous == 'e') && shape[len(shape)-1] == previous: // its backslashes escape
			return s, false
		case first == '\'' && (compared || listed):
			shape = s.add(shape, strings.ReplaceAll(token[1:len(token)-1], "''", "'"), "")
		case isDigit(first) && (compared || listed && inValues):
			shape = s.add(shape, token, typeOf(token))
		default:
			shape = append(shape, token...)
			inValues = token == "VALUES" || inValues && token != "BY" && token != "ON"
		}
		if len(shape) > maxShape || len(s.values) > maxValues {
			return s, false
		}
		if token[0] > ' ' {
			previous = token[len(token)-1]
		}
		sql = sql[len(token):]
	}
	s.shape = string(shape)
	return s, true
}

func verbOf(sql string) string {
	verb, _, _ := strings.Cut(strings.TrimSpace(sql), " ")
	return verb
}

func (s *statement) add(shape []byte, value, cast string) []byte {
	s.values = append(s.values, append([]byte{}, value...)) // nil would be NULL
	return append(strconv.AppendInt(append(shape, '$'), int64(len(s.values)), 10), cast...)
}

// typeOf returns the cast to the type that PostgreSQL gives a number's literal.
func typeOf(number string) string {
	if _, err := strconv.ParseInt(number, 10, 32); err == nil {
		return "::integer"
	}
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return "::bigint"
	}
	return "::numeric"
}

// tokenLength measures the quoted text, number, word or other byte at the start. It is 0 for a quote that does not end.
func tokenLength(sql string) int {
	first, n := sql[0], 1
	switch {
	case first == '\'' || first == '"':
		for {
			end := strings.IndexByte(sql[n:], first)
			if end < 0 {
				return 0
			}
			if n += end + 1; n == len(sql) || sql[n] != first {
				return n
			}
			n++
		}
	case isDigit(first):
		for n < len(sql) && (isDigit(sql[n]) || sql[n] == '.') {
			n++
		}
	case isLetter(first):
		for n < len(sql) && (isLetter(sql[n]) || isDigit(sql[n])) {
			n++
		}
	}
	return n
}

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || b >= 0x80 }
