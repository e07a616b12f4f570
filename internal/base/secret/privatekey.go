package secret

import (
	"regexp"
	"strings"
)

const (
	// minKeyLine is shorter than any full line of a key, and longer than the ordinary words around one.
	minKeyLine = 40
	// maxKeyGap is the maximum number of bytes before a key's next line. It allows for PEM headers, or for a file name and
	// a line number.
	maxKeyGap = 160
)

var (
	keyMarker = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`)
	// lineBreak matches the separator between two lines of a key, either as plain text or inside a JSON string.
	lineBreak = regexp.MustCompile(`^(?:\s|\\+[nr])*$`)
	// lastLineEnd matches what follows a key's last line: the END marker, or a truncation marker just before it.
	lastLineEnd = regexp.MustCompile(`^(?:[\s\\"'][^\n]*\n?[^\n]*)?(?:-----END|…)`)
)

// findPrivateKeys finds the lines of the PEM private keys in s, even if a key's start or end is missing. A BEGIN or END
// marker with no key next to it, as in a program's source, is ignored.
func findPrivateKeys(s string, found *findings) {
	markers := keyMarker.FindAllStringSubmatchIndex(s, -1)
	for i, marker := range markers {
		begins := s[marker[2]] == 'B'
		switch {
		case begins && i+1 < len(markers):
			findKeyLines(s, span{marker[1], markers[i+1][0]}, found)
		case begins:
			findKeyLines(s, span{marker[1], len(s)}, found)
		case i == 0:
			findLastKeyLines(s[:marker[0]], found)
		}
	}
}

// findKeyLines finds the lines of a key whose body starts at within.start.
func findKeyLines(s string, within span, found *findings) {
	var lines []span
	reached := within.start
	for run := nextBase64(s[:within.end], reached); run.start < within.end && run.start-reached <= maxKeyGap; run = nextBase64(s[:within.end], run.end) {
		// A key's last line may be short, and so may one that was cut.
		next := s[run.end:min(len(s), run.end+maxKeyGap)]
		isLast := len(lines) > 0 && run.end-run.start >= minPart && lastLineEnd.MatchString(next)
		if run.end-run.start < minKeyLine && !isLast && !strings.HasPrefix(next, ellipsis) {
			continue
		}
		if len(lines) > 0 && lineBreak.MatchString(s[reached:run.start]) {
			lines[len(lines)-1].end = run.end
		} else {
			lines = append(lines, run)
		}
		reached = run.end
	}
	found.secrets = append(found.secrets, lines...)
	if within.end == len(s) && len(s)-reached <= maxKeyGap+minKeyLine {
		found.unfinished = append(found.unfinished, span{within.start, len(s)})
	}
}

// findLastKeyLines finds the lines of a key at the end of s, whose BEGIN marker is missing.
func findLastKeyLines(s string, found *findings) {
	var key span
	for run := nextBase64(s, 0); run.start < len(s); run = nextBase64(s, run.end) {
		switch {
		case key.end > 0 && lineBreak.MatchString(s[key.end:run.start]):
			key.end = run.end
		case run.end-run.start >= minKeyLine:
			key = run
		default:
			key = span{}
		}
	}
	if key.end > 0 && lineBreak.MatchString(s[key.end:]) {
		found.secrets = append(found.secrets, key)
	}
}

// nextBase64 returns the first run of base64 characters at or after from. If there is none, it is empty and at s's end.
func nextBase64(s string, from int) span {
	isBase64 := func(i int) bool { return isAlphanumeric(s[i]) || s[i] == '+' || s[i] == '/' || s[i] == '=' }
	for from < len(s) && (!isBase64(from) || (from > 0 && s[from-1] == '\\' && (s[from] == 'n' || s[from] == 'r'))) {
		from++
	}
	end := from
	for end < len(s) && isBase64(end) {
		end++
	}
	return span{from, end}
}
