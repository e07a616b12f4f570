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

// slackMessage puts all that people and agents wrote into plain text blocks, in which Slack reads no markup.
// The message's own text, which is markup, holds only Errand's words and Errand's link.
func slackMessage(n *notice) any {
	headline, more := wordsOf(n)
	lead := "*" + headline + "*"
	if n.Data.URL != "" {
		lead += " · <" + slackEscapes.Replace(n.Data.URL) + "|Open in Errand>"
	}
	blocks := []slackBlock{{Type: "section", Text: slackText{Type: "mrkdwn", Text: lead}}}
	for _, foreign := range []string{n.Data.Title, more} {
		if text.Blank(foreign) {
			continue
		}
		if cut := text.Prefix(foreign, maxSlackText); cut != foreign {
			foreign = cut + "…"
		}
		blocks = append(blocks, slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: slackEscapes.Replace(foreign)}})
	}
	return map[string]any{"text": lead, "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	capital      = regexp.MustCompile(`\B[A-Z]`)
)

// wordsOf returns Errand's own headline for a notice, and what others wrote that goes with it.
func wordsOf(n *notice) (headline, more string) {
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
