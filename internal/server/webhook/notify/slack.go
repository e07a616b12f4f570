package notify

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/base/text"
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
	headline, blocks := slackContent(n)
	lead := "*" + headline + "*"
	if n.Data.URL != "" {
		lead += " · <" + slackEscapes.Replace(n.Data.URL) + "|Open in Errand>"
	}
	blocks = append([]slackBlock{{Type: "section", Text: slackText{Type: "mrkdwn", Text: lead}}}, blocks...)
	return map[string]any{"text": lead, "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}

func plainBlock(untrusted string) slackBlock {
	return slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: slackEscapes.Replace(untrusted)}}
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	capital      = regexp.MustCompile(`\B[A-Z]`)
)

// slackContent returns Errand's own headline for a notification, and the plain text blocks that go with it.
func slackContent(n *notification) (headline string, blocks []slackBlock) {
	d := n.Data
	if d.Report != nil {
		return slackDigest(d.Report)
	}
	for _, untrusted := range n.paragraphs() {
		if text.Blank(untrusted) {
			continue
		}
		if cut := text.Prefix(untrusted, maxSlackText); cut != untrusted {
			untrusted = cut + "…"
		}
		blocks = append(blocks, plainBlock(untrusted))
	}
	return cmp.Or(n.notice.headline, typeHeadline(n)), blocks
}

// typeHeadline spells out an event's type, with its status if it has one.
func typeHeadline(n *notification) string {
	headline := capital.ReplaceAllStringFunc(string(n.Type), func(letter string) string { return " " + strings.ToLower(letter) })
	if status := cmp.Or(string(n.Data.Status), string(n.Data.CheckStatus)); status != "" {
		headline += ": " + strings.ToLower(strings.ReplaceAll(status, "_", " "))
	}
	return headline
}
