package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)\n```")
	link      = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	anchor    = regexp.MustCompile(`(?m)^#+ (.+)$|<a id="(.+)">`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func pages(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(root, pattern))
		require.NotEmpty(t, found, pattern)
		paths = append(paths, found...)
	}
	return paths
}

func TestEachLinkLeadsSomewhereAndEachPageIsInTheIndex(t *testing.T) {
	prose := func(path string) string { return codeBlock.ReplaceAllString(read(t, path), "") }
	anchors := func(path string) (slugs []string) {
		for _, match := range anchor.FindAllStringSubmatch(prose(path), -1) {
			slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]+match[2]), ""), " ", "-"))
		}
		return slugs
	}
	index := filepath.Join(root, "docs", "README.md")
	indexed := []string{index}
	for _, page := range pages(t, "*.md", "docs/*.md", "docs/*/*.md") {
		for _, match := range link.FindAllStringSubmatch(prose(page), -1) {
			name, slug, hasAnchor := strings.Cut(match[1], "#")
			target := page
			if name != "" {
				target = filepath.Join(filepath.Dir(page), name)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && hasAnchor {
				assert.True(t, slices.Contains(anchors(target), slug), "%s links to %s", page, match[1])
			}
			if page == index {
				indexed = append(indexed, target)
			}
		}
	}
	assert.Subset(t, indexed, pages(t, "docs/*.md", "docs/*/*.md"))
}
