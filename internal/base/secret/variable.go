package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// secretWord matches a word that marks a name as that of a secret.
	secretWord = regexp.MustCompile(`^(\w*(TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE)|(API|ACCESS|SECRET|PRIVATE|AUTH)?KEYS?|` +
		`PASS|PWD|PAT|CREDENTIALS?|CREDS|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK|SALT)$`)
	// settingWord matches the last word of a name that says where a secret is, or how it is used: SSL_KEY_FILE, AUTH_TYPE.
	settingWord = regexp.MustCompile(`^(FILE|PATH|DIR|SOCK|ID|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER|HELPER|STORE|BACKEND|` +
		`URL|URI|ENDPOINT|HOST|DOMAIN|PORT|TTL|MS|SECONDS|TIMEOUT|LIMIT|LENGTH|ENABLED)$`)
	// identifierWord matches the last word of a name whose value looks random and is public.
	identifierWord = regexp.MustCompile(`^(ID|SHA\d*|HASH|DIGEST|CHECKSUM|COMMIT|REVISION|VERSION|NAME|HOSTNAME|BRANCH|REF|TREE)$`)

	nameWord     = regexp.MustCompile(`[A-Z]?[a-z]+\d*|[A-Z]+\d*`)
	switchValue  = regexp.MustCompile(`^(?i:|true|false|yes|no|on|off|none|null|0|1)$`)
	randomChars  = regexp.MustCompile(`^[\w+/=-]{24,}$`)
	hashOrUUID   = regexp.MustCompile(`^(?i:[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	variableOnly = regexp.MustCompile(`^(\$\{[\w.]+\??\}|\$\{\w+:?-\}|\$[A-Z_][A-Z0-9_]*|%\w+%)$`)
)

// IsVariable reports whether an environment variable holds a secret, judging by its name and by its value.
func IsVariable(name, value string) bool {
	return isSecretAsWhole(name, value) || len(findFormats(value).secrets) > 0
}

// isSecretAsWhole reports whether the entire value is a secret, rather than only a part of it such as a URL's password.
func isSecretAsWhole(name, value string) bool {
	words := wordsOf(name)
	if len(words) == 0 || switchValue.MatchString(value) || slices.Contains(words, "PUBLISHABLE") {
		return false
	}
	if i := slices.Index(words, "PUBLIC"); i >= 0 && i+1 < len(words) && words[i+1] == "KEY" {
		return false
	}
	return isSecretName(name) ||
		(looksRandom(value) && value[0] != '/' && !hashOrUUID.MatchString(value) && !identifierWord.MatchString(words[len(words)-1]))
}

// isSecretName reports whether a variable or a setting is named like one that holds a secret.
func isSecretName(name string) bool {
	words := wordsOf(name)
	if name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || !slices.ContainsFunc(words, secretWord.MatchString) {
		return false
	}
	last := words[len(words)-1]
	return !settingWord.MatchString(last) || (last == "URL" && slices.Contains(words, "WEBHOOK"))
}

// wordsOf splits API_KEY, api-key and apiKey alike into upper-case words.
func wordsOf(name string) []string {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToUpper(word)
	}
	return words
}

// looksRandom reports whether s is long and switches between letters, capitals and digits more often than words do.
func looksRandom(s string) bool {
	if !randomChars.MatchString(s) || !strings.ContainsAny(s, "0123456789") {
		return false
	}
	switches := 0
	for i := 1; i < len(s); i++ {
		a, b := rune(s[i-1]), rune(s[i])
		if isAlphanumeric(s[i-1]) && isAlphanumeric(s[i]) && (unicode.IsDigit(a) != unicode.IsDigit(b) || unicode.IsUpper(a) != unicode.IsUpper(b)) {
			switches++
		}
	}
	return switches*10 >= len(s)*3
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
