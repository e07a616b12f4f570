package request

import (
	"context"
	"log/slog"
	"regexp"
	"strings"
)

// secrets matches tokens, executions' secrets, webhooks' secrets, sign-ins, and the password in a URL.
var secrets = regexp.MustCompile(`(errand_[a-z]+_|whsec_|eyJ)[\w.+/=-]{20,}|(://[^\s/:@]*:)[^\s/]+(@)`)

// Log returns a logger that adds the request's id to each line, and masks anything that looks like a secret. Nothing
// logs a secret on purpose, but an error may quote its input.
func Log(log *slog.Logger) *slog.Logger { return slog.New(handler{log.Handler()}) }

type handler struct{ slog.Handler }

func (h handler) Handle(ctx context.Context, given slog.Record) error {
	record := slog.NewRecord(given.Time, given.Level, hide(given.Message), given.PC)
	if requestID := ID(ctx); requestID != "" {
		record.AddAttrs(slog.String("requestId", string(requestID)))
	}
	given.Attrs(func(attr slog.Attr) bool {
		record.AddAttrs(hideIn(attr))
		return true
	})
	return h.Handler.Handle(ctx, record)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	hidden := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		hidden[i] = hideIn(attr)
	}
	return handler{h.Handler.WithAttrs(hidden)}
}

func (h handler) WithGroup(name string) slog.Handler { return handler{h.Handler.WithGroup(name)} }

func hideIn(attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		return slog.String(attr.Key, hide(attr.Value.String()))
	}
	return attr
}

func hide(s string) string {
	for _, mark := range [...]string{"errand_", "whsec_", "eyJ", "://"} {
		if strings.Contains(s, mark) { // far quicker than the pattern, and every request has a line
			return secrets.ReplaceAllString(s, "${1}${2}[hidden]${3}")
		}
	}
	return s
}
