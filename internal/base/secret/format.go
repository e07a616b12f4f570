package secret

import (
	"regexp"
	"strings"
)

// format is a well-known kind of token: a public prefix, such as "ghp_", followed by a run of characters that is
// secret.
type format struct {
	// pattern starts with a literal, so that the search can skip ahead to it. Its only capture group is the run.
	pattern *regexp.Regexp
	// secretLength returns how many bytes at the start of a run are secret, which may be 0.
	secretLength func(run string) int
	// wholeWord requires the prefix to start a word. It is for prefixes that also end ordinary words, as "sk-" ends
	// "task-".
	wholeWord bool
}

const (
	alphanumeric = `A-Za-z0-9`
	base64URL    = `\w-`
	base64Any    = `\w+/=.~-`
	// inURL are the characters allowed in a URL's password. They exclude those that end a shell command, so that masking
	// cannot hide a command from the person who approves it.
	inURL = `\w%!$*+,.:=?@^~#-`
)

func tokenFormat(prefix, characters string, secretLength func(string) int) format {
	return format{pattern: regexp.MustCompile(prefix + `([` + characters + `]+)`), secretLength: secretLength}
}

func wholeWordFormat(prefix, characters string, secretLength func(string) int) format {
	f := tokenFormat(prefix, characters, secretLength)
	f.wholeWord = true
	return f
}

var formats = []format{
	tokenFormat(`errand_exec_`, base64URL, atLeast(28)),
	tokenFormat(`errand_(?:user|bot|link)_`, `a-z2-7`, atLeast(16)),
	tokenFormat(`sk-(?:ant|proj|svcacct|admin|or)-`, base64URL, generated(20)), // Anthropic, OpenAI, OpenRouter
	wholeWordFormat(`sk-`, alphanumeric, generated(20)),
	tokenFormat(`AIza`, base64URL, atLeast(30)), // Google
	tokenFormat(`GOCSPX-`, base64URL, atLeast(20)),
	tokenFormat(`ya29\.`, base64Any, atLeast(20)),
	wholeWordFormat(`AKIA`, `A-Z0-9`, exactly(16)), // AWS
	wholeWordFormat(`ASIA`, `A-Z0-9`, exactly(16)),
	tokenFormat(`_ACCESS_KEY["']? ?[=:] ?["']?`, base64Any, generated(40)),
	tokenFormat(`_access_key["']? ?[=:] ?["']?`, base64Any, generated(40)),
	tokenFormat(`SecretAccessKey["']? ?[=:] ?["']?`, base64Any, generated(40)),
	tokenFormat(`gh[pousr]_`, alphanumeric, atLeast(30)), // GitHub
	tokenFormat(`github_pat_`, `\w`, generated(30)),
	tokenFormat(`gl(?:pat|ptt|dt|rt|cbt|oas)-`, `\w.-`, generated(20)), // GitLab
	tokenFormat(`xox[abeprs]-`, base64URL, generated(16)),              // Slack
	tokenFormat(`xapp-`, base64URL, generated(30)),
	tokenFormat(`hooks\.slack\.com/(?:services|workflows|triggers)/`, `\w/`, atLeast(20)),
	tokenFormat(`discord(?:app)?\.com/api/webhooks/`, `\w/-`, atLeast(30)),
	tokenFormat(`sk_(?:live|test)_`, alphanumeric, atLeast(10)), // Stripe
	tokenFormat(`rk_(?:live|test)_`, alphanumeric, atLeast(10)),
	tokenFormat(`whsec_`, base64Any, atLeast(20)),
	tokenFormat(`npm_`, alphanumeric, generated(30)),
	tokenFormat(`pypi-`, base64URL, generated(50)),
	wholeWordFormat(`hf_`, alphanumeric, generated(30)),  // Hugging Face
	wholeWordFormat(`gsk_`, alphanumeric, generated(40)), // Groq
	wholeWordFormat(`xai-`, alphanumeric, generated(40)),
	wholeWordFormat(`SG\.`, `\w.-`, generated(60)), // SendGrid
	tokenFormat(`dckr_pat_`, base64URL, atLeast(20)),
	tokenFormat(`AGE-SECRET-KEY-`, alphanumeric, atLeast(50)),
	tokenFormat(`eyJ`, `\w.-`, jwtLength),
	tokenFormat(`://[\w%.+~@-]*:`, inURL, passwordLength),
	tokenFormat(`Bearer `, base64Any, generated(20)),
	tokenFormat(`uthorization\\?["']?[:=] ?\\?["']?(?i:bearer|basic|token) `, base64Any, generated(8)),
	tokenFormat(`UTHORIZATION\\?["']?[:=] ?\\?["']?(?i:bearer|basic|token) `, base64Any, generated(8)),
}

func atLeast(n int) func(string) int {
	return func(run string) int { return lengthIf(run, len(run) >= n) }
}

func exactly(n int) func(string) int {
	return func(run string) int { return lengthIf(run, len(run) == n) }
}

// generated is like atLeast, but rejects plain words. It is for prefixes that are also followed by ordinary text, such
// as YOUR_TOKEN or authentication.
func generated(n int) func(string) int {
	return func(run string) int {
		run = strings.TrimRight(run, ".")
		return lengthIf(run, len(run) >= n && !plainWords.MatchString(run))
	}
}

var plainWords = regexp.MustCompile(`^(?:[A-Z]?[a-z_. -]+|[A-Z_. -]+)$`)

func jwtLength(run string) int {
	run = strings.TrimRight(run, ".")
	return lengthIf(run, len(run) >= 30 && strings.Count(run, ".") >= 2)
}

// passwordLength returns the length of the password in the run after "://user:". It is 0 unless "@" and a host follow.
func passwordLength(run string) int {
	password := run[:max(0, strings.LastIndexByte(run, '@'))]
	return lengthIf(password, password != "%s" && !variableOnly.MatchString(password))
}

func lengthIf(s string, isSecret bool) int {
	if isSecret {
		return len(s)
	}
	return 0
}

// span is a range of bytes in a text.
type span struct{ start, end int }

// findings are the results of searching a text, in no particular order.
type findings struct {
	secrets []span
	// unfinished are spans that may be the start of a secret, and that end where the text ends or was truncated.
	unfinished []span
}

// findFormats finds the tokens of well-known formats and the private keys in s.
func findFormats(s string) (found findings) {
	for _, f := range formats {
		f.find(s, &found)
	}
	findPrivateKeys(s, &found)
	return found
}

func (f format) find(s string, found *findings) {
	const longestOverlap = 4 // between the end of a run and the next prefix, as in http://a:80,http://b
	literal, _ := f.pattern.LiteralPrefix()
	for from := 0; ; {
		skip := strings.Index(s[from:], literal)
		if skip < 0 {
			return
		}
		from += skip
		match := f.pattern.FindStringSubmatchIndex(s[from:])
		if match == nil {
			return
		}
		prefix, run := from+match[0], span{from + match[2], from + match[3]}
		from = max(run.start, run.end-longestOverlap)
		if f.wholeWord && !startsWord(s, prefix) {
			continue
		}
		if n := f.secretLength(s[run.start:run.end]); n > 0 {
			found.secrets = append(found.secrets, span{run.start, run.start + n})
		}
		if isTruncatedAt(s, run.end) && !isPort(s, run) {
			found.unfinished = append(found.unfinished, run)
		}
	}
}

// ellipsis starts every marker that Errand inserts where it truncates a text.
const ellipsis = "…"

// isTruncatedAt reports whether s ends at i, or has a truncation marker there.
func isTruncatedAt(s string, i int) bool { return i == len(s) || strings.HasPrefix(s[i:], ellipsis) }

func isPort(s string, run span) bool {
	return s[run.start-1] == ':' && run.end-run.start <= 5 && strings.Trim(s[run.start:run.end], "0123456789") == ""
}

// escapeEnd matches a trailing escape sequence whose last letter or digit is not part of a word: a backslash escape, a
// percent escape or a terminal color code.
var escapeEnd = regexp.MustCompile(`(\\[nrt]|%[0-9A-F]{2}|\[[\d;]*[mK])$`)

func startsWord(s string, i int) bool {
	const longestEscape = 24
	return i == 0 || !isAlphanumeric(s[i-1]) || escapeEnd.MatchString(s[max(0, i-longestEscape):i])
}
