package rule

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	toolName = regexp.MustCompile(`^[\pL\pN_*.:/@-]+$`)
	// toolWithArgument is how Claude Code spells a rule: Bash(npm test:*).
	toolWithArgument = regexp.MustCompile(`^([A-Z]\w*|bash)\((.*)\)$`)
)

func normalizeTool(pattern string) (string, error) {
	if toolName.MatchString(pattern) {
		return pattern, nil
	}
	parts := toolWithArgument.FindStringSubmatch(pattern)
	if parts == nil {
		return "", fmt.Errorf("%q is not a tool's name; give one name, such as WebFetch or mcp__github__*", pattern)
	}
	if command, err := normalizeCommand(pattern); err == nil {
		return "", fmt.Errorf("%q is about a command; add a command rule for %q", pattern, command)
	}
	if host, ok := strings.CutPrefix(parts[2], "domain:"); ok {
		return "", fmt.Errorf("%q is about a host; add a host rule for %q", pattern, host)
	}
	return "", fmt.Errorf("%q has an argument, but a tool rule covers every use of a tool; give only its name, %s", pattern, parts[1])
}

func matchTool(pattern, tool string) bool {
	return tool != "" && matchGlob(strings.ToLower(pattern), strings.ToLower(tool))
}
