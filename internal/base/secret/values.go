package secret

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// value is one encoding of a known secret.
type value struct {
	// prefix, if set, must come right before the secret for it to match. The prefix itself is not masked.
	prefix, secret string
	withheld       bool
}

const (
	// A value is too likely to occur in ordinary text if it is shorter than minDistinct, or is plain words and shorter than
	// minPhrase.
	minDistinct = 8
	minPhrase   = 20
)

var pathStart = regexp.MustCompile(`^(/|~/|\.\.?/|[A-Za-z]:[\\/])`)

// valuesOf returns the secrets in a variable or a setting.
func valuesOf(name, content string) (values []value) {
	content = strings.TrimSpace(content)
	values = valuesOfFormats(content)
	if len(values) > 0 && isOneToken(content) {
		return values // The token's public prefix stays visible, which tells people what was hidden.
	}
	if !isSecretAsWhole(name, content) || variableOnly.MatchString(content) || (pathStart.MatchString(content) && !looksRandom(content)) {
		return values
	}
	if isDistinct(content) {
		return append(values, encodings(content)...)
	}
	if len(content) >= minPart {
		for _, sign := range []string{`=`, `="`, `='`, ` = `, ` = "`, `: `, `: "`, `": "`, `":"`} {
			values = append(values, value{prefix: name + sign, secret: content})
		}
	}
	return values
}

func isOneToken(s string) bool {
	const longestPrefix = 16
	found := noValues.findAll(s).secrets
	return len(found) == 1 && found[0].start <= longestPrefix && found[0].end == len(s)
}

func isDistinct(s string) bool {
	return len(s) >= minDistinct && (len(s) >= minPhrase || !plainWords.MatchString(s))
}

// valuesOfFormats returns the tokens, private keys and URL passwords in s, so that they are also masked where they
// later appear without their prefix.
func valuesOfFormats(s string) (values []value) {
	for _, found := range findFormats(s).secrets {
		secret := s[found.start:found.end]
		decoded, _ := url.PathUnescape(secret)
		for _, form := range []string{secret, decoded} {
			if isDistinct(form) {
				values = append(values, encodings(form)...)
			}
		}
	}
	return values
}

// encodings returns the forms in which a secret may appear: unchanged, joined on one line, escaped as JSON, and for a
// key each line by itself.
func encodings(secret string) (values []value) {
	inJSON := func(s string, escapeHTML bool) string {
		quoted := quote(s, escapeHTML)
		return quoted[1 : len(quoted)-1]
	}
	escaped := inJSON(secret, false)
	for _, s := range []string{
		secret, strings.Join(strings.Fields(secret), " "),
		escaped, inJSON(secret, true), inJSON(escaped, false), strings.ReplaceAll(escaped, "/", `\/`),
	} {
		values = append(values, value{secret: s})
	}
	for line := range strings.FieldsSeq(strings.ReplaceAll(secret, `\n`, "\n")) {
		if looksRandom(line) {
			values = append(values, value{secret: line})
		}
	}
	return values
}

var (
	// quotedValue matches a value in quotes that ends a line, and may span several.
	quotedValue = regexp.MustCompile(`^(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)')[ \t]*(?:#.*)?(?:\n|$)`)
	// barePassword matches the password of a .netrc or a .pgpass line.
	barePassword = regexp.MustCompile(`(?m)(?:\bpassword[ \t]+|^[^:\s]+:[\d*]+:[^:\s]+:[^:\s]+:)(\S+)`)
)

// valuesInFile returns the secrets in a dotenv, JSON, YAML, TOML or ini file, or in one that is only a key or a token.
func valuesInFile(content []byte) []value {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	s := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	values := valuesOfFormats(s)
	if token := strings.TrimSpace(s); looksRandom(token) && !strings.Contains(strings.TrimRight(token, "="), "=") {
		return append(values, encodings(token)...)
	}
	if gjson.Valid(s) {
		return appendValuesInJSON(values, "", gjson.Parse(s), 0)
	}
	if start := strings.IndexByte(s, '{'); start >= 0 { // JSON with a comment or a stray comma still has its values.
		values = appendValuesInJSON(values, "", gjson.Parse(s[start:]), 0)
	}
	for _, match := range barePassword.FindAllStringSubmatch(s, -1) {
		values = append(values, valuesOf("password", match[1])...)
	}
	// Parse each line separately, so that one malformed line does not affect the others.
	for rest := s; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		if at := setting.FindStringSubmatchIndex(line); at != nil {
			name := strings.Trim(line[at[4]:at[5]], `"'= `)
			for _, reading := range dotenvValues(rest[at[6]:]) {
				values = append(values, valuesOf(name[strings.LastIndexByte(name, ':')+1:], reading)...)
			}
		}
		rest = after
	}
	return values
}

// dotenvValues returns the dotenv value at the start of s in two forms: as written, and as a program loads it.
func dotenvValues(s string) []string {
	source, _, _ := strings.Cut(s, "\n")
	spelled, _, _ := strings.Cut(source, " #")
	spelled = strings.Trim(strings.TrimSpace(spelled), `"'`)
	if match := quotedValue.FindStringSubmatch(s); match != nil {
		source, spelled = match[0], match[1]+match[2]
	}
	loaded, _ := godotenv.Unmarshal("VALUE=" + source) // No program can load a malformed value.
	return []string{spelled, loaded["VALUE"]}
}

func appendValuesInJSON(values []value, name string, v gjson.Result, depth int) []value {
	const maxDepth = 16
	switch {
	case v.Type == gjson.String:
		values = append(values, valuesOf(name, v.Str)...)
	case v.Type == gjson.JSON && depth < maxDepth:
		for key, member := range v.ForEach {
			if v.IsObject() {
				name = key.Str
			}
			values = appendValuesInJSON(values, name, member, depth+1)
		}
	}
	return values
}
