package secret

import (
	"context"
	"log/slog"
)

// Logger returns a logger that masks what it passes to log.
func (m *Masker) Logger(log *slog.Logger) *slog.Logger { return slog.New(logHandler{log.Handler(), m}) }

type logHandler struct {
	slog.Handler
	masker *Masker
}

func (h logHandler) Handle(ctx context.Context, r slog.Record) error {
	values := h.masker.current()
	masked := slog.NewRecord(r.Time, r.Level, values.mask(r.Message), r.PC)
	for attr := range r.Attrs {
		masked.AddAttrs(values.maskAttr(attr))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	values := h.masker.current()
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = values.maskAttr(attr)
	}
	return logHandler{h.Handler.WithAttrs(masked), h.masker}
}

func (h logHandler) WithGroup(name string) slog.Handler {
	return logHandler{h.Handler.WithGroup(name), h.masker}
}

// maskAttr replaces an attribute that holds a secret with a masked string. Other attributes keep their type.
func (m *matcher) maskAttr(attr slog.Attr) slog.Attr {
	plain := attr.Value.Resolve().String()
	if masked := m.mask(plain); masked != plain {
		return slog.String(attr.Key, masked)
	}
	return attr
}
