package notify

import (
	"cmp"
	"crypto/hmac"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
)

// An ntfy topic is read by a phone, which cannot reach the server. So a question's buttons post to a second topic on the
// same ntfy server, which Errand listens to (ntfy_answers.go).

const (
	answersSuffix = "-answers"
	// maxButtons is ntfy's limit.
	maxButtons = 3
	// These are about what a phone shows of an expanded notification.
	maxShownCharacters = 400
	maxShownLines      = 8
	// maxButtonLabel is about what fits on one of three buttons.
	maxButtonLabel = 30
)

var topicName = regexp.MustCompile(`^[-_A-Za-z0-9]{16,56}$`)

// topic is an ntfy topic's URL. Its query, which may hold ntfy's auth parameter, goes with every request.
type topic struct{ *url.URL }

func parseTopic(written string) (topic, error) {
	u, err := url.Parse(written)
	if err != nil || !topicName.MatchString(path.Base(u.Path)) {
		return topic{}, fault.Invalid("url", "must end in an ntfy topic of 16 to 56 letters, digits, - and _; "+
			"choose one that nobody can guess, since whoever reads it can press its buttons")
	}
	u.Path = strings.TrimSuffix(u.Path, "/")
	return topic{u}, nil
}

func (t topic) name() string { return path.Base(t.Path) }

// server returns the URL that messages are published to.
func (t topic) server() string { return t.JoinPath("../").String() }

// sharedServer leaves out the query, which may be one person's credentials.
func (t topic) sharedServer() string {
	server, _, _ := strings.Cut(t.server(), "?")
	return server
}

func (t topic) answers() *url.URL { return t.JoinPath("..", t.name()+answersSuffix) }

type ntfyMessage struct {
	Topic    string       `json:"topic"`
	Title    string       `json:"title"`
	Message  string       `json:"message"`
	Priority int          `json:"priority,omitempty"`
	Click    string       `json:"click,omitempty"`
	Actions  []ntfyAction `json:"actions,omitempty"`
}

type ntfyAction struct {
	Action string `json:"action"`
	Label  string `json:"label"`
	URL    string `json:"url"`
	Body   string `json:"body,omitempty"`
	Clear  bool   `json:"clear,omitempty"`
}

// ntfyMessageFor formats a notification for a phone. ntfy shows its text as it is.
func (s *Service) ntfyMessageFor(w *Webhook, to topic, n *notification) ntfyMessage {
	d := n.Data
	m := ntfyMessage{Topic: to.name(), Title: cmp.Or(n.notice.headline, typeHeadline(n)), Click: d.URL}
	switch {
	case d.Report != nil:
		m.Title, m.Message = digestHeadline(d.Report), totalsLine(d.Report.Totals)
		for _, a := range d.Report.Attention {
			m.Message += "\n" + attentionLine(a)
		}
	case d.Question != nil && n.Type == engine.InterventionRequested:
		const high = 4
		m.Title, m.Message, m.Priority = cmp.Or(text.Headline(d.Title, 80), m.Title), d.Question.wholeText()+d.Question.choiceLines(), high
		m.Actions = s.buttons(w, to, n, fitsNotification(m.Message))
	default:
		m.Message = strings.Join(slices.DeleteFunc(n.paragraphs(), text.Blank), "\n")
	}
	if shown := text.Prefix(m.Message, maxShownCharacters); shown != m.Message {
		m.Message = shown + "…"
	}
	m.Message = cmp.Or(m.Message, m.Title) // ntfy replaces an empty message with a word of its own.
	return m
}

// wholeText returns all that a person must see to answer: the prompt, and every field of the details of what is to be allowed.
func (q *question) wholeText() string {
	details := gjson.Parse(string(q.details))
	if q.Kind == engine.BudgetQuestion || !details.Exists() {
		return q.Prompt
	}
	lines := []string{q.Prompt}
	var add func(name, value gjson.Result) bool
	add = func(name, value gjson.Result) bool {
		if name.Str == "input" && value.IsObject() {
			value.ForEach(add)
		} else {
			lines = append(lines, cmp.Or(name.Str, "details")+": "+value.String())
		}
		return true
	}
	details.ForEach(add)
	return strings.Join(lines, "\n")
}

// choiceLines numbers the choices if one is too long for its button. Otherwise it returns "".
func (q *question) choiceLines() (lines string) {
	if !slices.ContainsFunc(q.Actions, func(c engine.Choice) bool {
		return q.suitsButton(c) && utf8.RuneCountInString(c.Label) > maxButtonLabel
	}) {
		return ""
	}
	for i, choice := range q.Actions {
		lines += fmt.Sprintf("\n%d. %s", i+1, choice.Label)
	}
	return lines
}

// suitsButton is false for a choice that lasts, or needs words.
func (q *question) suitsButton(choice engine.Choice) bool {
	return !choice.NeedsMessage && (q.Kind != engine.PermissionQuestion || !strings.HasPrefix(choice.Value, "always"))
}

// emojiStyle is the invisible mark that has a symbol drawn as an emoji.
var emojiStyle = regexp.MustCompile(`(\p{So})\x{FE0F}`)

// fitsNotification reports whether a phone shows all of a text, and shows it as it is.
func fitsNotification(whole string) bool {
	whole = emojiStyle.ReplaceAllString(whole, "$1")
	isHidden := func(r rune) bool {
		return r != '\n' && !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	}
	return utf8.RuneCountInString(whole) <= maxShownCharacters && strings.Count(whole, "\n") < maxShownLines && !strings.ContainsFunc(whole, isHidden)
}

// buttons returns a question's buttons. Whatever they leave out is behind a link to the console.
func (s *Service) buttons(w *Webhook, to topic, n *notification, isShownWhole bool) (buttons []ntfyAction) {
	q := n.Data.Question
	for i, choice := range q.Actions {
		label := cmp.Or(choice.Label, choice.Value)
		if q.choiceLines() != "" {
			label = text.Headline(fmt.Sprintf("%d. %s", i+1, label), maxButtonLabel)
		}
		if isShownWhole && q.suitsButton(choice) || choice.Value == "deny" {
			buttons = append(buttons, ntfyAction{
				Action: "http", Label: label, URL: to.answers().String(), Body: s.sign(w, press{n.Data.InterventionID, i}), Clear: true,
			})
		}
	}
	if len(buttons) > maxButtons {
		buttons = nil // Some of the choices would look like all of them.
	}
	if len(buttons) < maxButtons && (len(buttons) < len(q.Actions) || len(buttons) == 0) && n.Data.URL != "" {
		buttons = append(buttons, ntfyAction{Action: "view", Label: "Open in Errand", URL: n.Data.URL})
	}
	return buttons
}

// press is a button: one of a question's choices, by its index.
type press struct {
	questionID id.ID
	choice     int
}

// sign returns what a button posts. It is valid only for this webhook and its person. A question takes one answer, so it
// works once.
func (s *Service) sign(w *Webhook, p press) string {
	claim := fmt.Sprintf("%s %d", p.questionID, p.choice)
	return claim + " " + s.Key.For("button").Sign(fmt.Sprintf("%s %s %s %s", w.ID, w.UserID, w.ParentID, claim))
}

// verify returns the button that posted a message, if any did.
func (s *Service) verify(w *Webhook, posted string) (p press, isGenuine bool) {
	_, _ = fmt.Sscanf(posted, "%s %d", &p.questionID, &p.choice)
	return p, hmac.Equal([]byte(s.sign(w, p)), []byte(posted))
}
