package notify

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
)

// maxSlackText keeps a block within Slack's 3,000 characters even if each one is escaped.
const maxSlackText = 590

type (
	slackText struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	slackBlock struct {
		Type string    `json:"type"`
		Text slackText `json:"text"`
	}
)

// slackMessage formats a notification for Slack. Everything that people and agents wrote goes into plain text blocks,
// in which Slack interprets no markup. The message's own text, which is markup, holds only Errand's headline and link.
func slackMessage(n *notification) any {
	headline, more := slackTexts(n)
	lead := "*" + headline + "*"
	if n.Data.URL != "" {
		lead += " · <" + slackEscapes.Replace(n.Data.URL) + "|Open in Errand>"
	}
	blocks := []slackBlock{{Type: "section", Text: slackText{Type: "mrkdwn", Text: lead}}}
	for _, untrusted := range []string{n.Data.Title, more} {
		if text.Blank(untrusted) {
			continue
		}
		if cut := text.Prefix(untrusted, maxSlackText); cut != untrusted {
			untrusted = cut + "…"
		}
		blocks = append(blocks, slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: slackEscapes.Replace(untrusted)}})
	}
	return map[string]any{"text": lead, "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	capital      = regexp.MustCompile(`\B[A-Z]`)
)

// slackTexts returns Errand's own headline for a notification, and the untrusted text that goes with it.
func slackTexts(n *notification) (headline, more string) {
	d := n.Data
	switch {
	case d.Question != nil:
		more = d.Question.Prompt
	case d.Error != nil:
		more = d.Error.Message
	default:
		more = cmp.Or(d.Content, d.Host)
	}
	switch n.Type {
	case engine.InterventionRequested:
		return "An agent is waiting for an answer", more
	case engine.TaskFailed:
		return "A task has failed", more
	case testType:
		return "This is a test. Errand's notifications arrive here", more
	}
	headline = capital.ReplaceAllStringFunc(string(n.Type), func(letter string) string { return " " + strings.ToLower(letter) })
	if d.Status != "" {
		headline += ": " + strings.ToLower(strings.ReplaceAll(string(d.Status), "_", " "))
	}
	return headline, more
}
