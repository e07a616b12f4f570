package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// setting matches a line that sets a name: an ini, TOML, YAML, properties or yarn line. An npm name may start with a URL.
	setting = regexp.MustCompile(`^(\x{FEFF}?[ \t]*(?:[#;][ \t]*)?(?:- |export )?)` +
		`("[^"]*"|'[^']*'|//[^\s=]+|:?[\w.@/-]+(?::[A-Za-z_][\w-]*[ \t]*=)?)[ \t]*(?:[=:][ \t]*)?(.*?)\s*$`)
	// inlineSetting matches a member of a TOML inline table or a YAML flow mapping, with the commas around it.
	inlineSetting = regexp.MustCompile(`([{,])\s*["']?([\w-]+)["']?\s*[=:]\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s,{}"'\[]+)\s*`)
	xmlElement    = regexp.MustCompile(`<([\w.-]+)>\s*(<!\[CDATA\[(?s:.*?)\]\]>|[^<]*?)\s*</[\w.-]+>`)
	xmlHeaders    = regexp.MustCompile(`(?s)<httpHeaders>.*?</httpHeaders>`)
	xmlAttribute  = regexp.MustCompile(`<add\s+key="([^"]*)"\s+value="([^"]*)"\s*/>`)

	urlUser = regexp.MustCompile(`([A-Za-z][\w+.-]*://)([^\s/"'<>]+)@`)
	// urlToken matches a token in a conda channel's path, or in a query.
	urlToken = regexp.MustCompile(`(://[^\s"'<>]*?)(?:/t/[\w-]{16,}|\?(?:[^\s"'<>]*&)?(?i:[\w-]*(?:token|key|password|secret|sig))=[^\s"'<>]*)`)
)

// StripCredentials returns a copy of a settings file, such as .npmrc, pip.conf, .gitconfig or Maven's settings.xml,
// that still parses and holds no credentials. A setting whose value only names a variable stays.
func StripCredentials(config []byte) []byte {
	s := urlUser.ReplaceAllStringFunc(string(config), withoutUser)
	s = urlToken.ReplaceAllString(s, "$1")
	if strings.HasPrefix(strings.TrimLeft(s, "\uFEFF \t\r\n"), "<") {
		return []byte(stripXML(s))
	}
	return []byte(stripLines(s))
}

// withoutUser removes the user and the password from the start of a URL. It keeps an SSH user, which is required and is
// not secret.
func withoutUser(start string) string {
	parts := urlUser.FindStringSubmatch(start)
	user, password, hasPassword := strings.Cut(parts[2], ":")
	if (!hasPassword && (strings.Contains(parts[1], "ssh") || variableOnly.MatchString(user))) || variableOnly.MatchString(password) {
		return start
	}
	return parts[1]
}

func stripXML(s string) string {
	s = xmlHeaders.ReplaceAllString(s, "")
	for _, pattern := range []*regexp.Regexp{xmlElement, xmlAttribute} {
		s = pattern.ReplaceAllStringFunc(s, func(element string) string {
			if parts := pattern.FindStringSubmatch(element); isCredential(parts[1], parts[2]) {
				return ""
			}
			return element
		})
	}
	return s
}

func stripLines(s string) string {
	var kept strings.Builder
	lines := slices.Collect(strings.Lines(s))
	for i := 0; i < len(lines); i++ {
		line := stripInline(lines[i])
		parts := setting.FindStringSubmatch(line)
		switch {
		case parts != nil && isCredential(parts[2], parts[3]):
			i += continuationLines(parts[3], len(parts[1]), lines[i+1:])
		case len(findFormats(line).secrets) == 0:
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func stripInline(line string) string {
	if !strings.Contains(line, "{") {
		return line
	}
	const removed = "\x00"
	line = inlineSetting.ReplaceAllStringFunc(line, func(member string) string {
		if parts := inlineSetting.FindStringSubmatch(member); isCredential(parts[2], parts[3]) {
			return strings.TrimSuffix(parts[1], ",") + removed
		}
		return member
	})
	// A table that lost its first members must not start with a comma.
	return strings.ReplaceAll(leadingComma.ReplaceAllString(line, "{"), removed, "")
}

var leadingComma = regexp.MustCompile(`\{\x00+,`)

// continuationLines returns how many of the following lines belong to a value that starts on a line with this indent.
func continuationLines(value string, indent int, following []string) (n int) {
	for _, quotes := range [][2]string{{`"""`, `"""`}, {`'''`, `'''`}, {"[", "]"}} {
		if rest, opened := strings.CutPrefix(value, quotes[0]); opened && !strings.Contains(rest, quotes[1]) {
			return 1 + slices.IndexFunc(following, func(line string) bool { return strings.Contains(line, quotes[1]) })
		}
	}
	isBlock := strings.Trim(value, "|>+-") == ""
	for ; n < len(following); n++ {
		line := following[n]
		if !strings.HasSuffix(value, `\`) && (!isBlock || len(line)-len(strings.TrimLeft(line, " \t")) <= indent) {
			break
		}
		value = strings.TrimSpace(line)
	}
	return n
}

// credentialName matches the names of credential settings that isSecretName does not recognize.
var credentialName = regexp.MustCompile(`(?i)(extraheader|authident|otp)$`)

// passwordArgument matches a password inside a value: in a git credential helper's script, or among a JVM's options.
var passwordArgument = regexp.MustCompile(`(?i)password=[^\s$"']`)

func isCredential(name, value string) bool {
	name, value = strings.Trim(name, `"'= `), strings.Trim(value, `"'`)
	name = name[strings.LastIndexByte(name, ':')+1:]
	if variableOnly.MatchString(value) || (value != "" && switchValue.MatchString(value)) {
		return false
	}
	return isSecretName(name) || credentialName.MatchString(name) || passwordArgument.MatchString(value) ||
		(!strings.ContainsAny(value, "{[") && len(findFormats(value).secrets) > 0)
}
