package secret

const (
	// streamContext is how many bytes of earlier text are searched again. It exceeds the longest public prefix of a secret.
	streamContext = 512
	// maxHeld bounds how many bytes a stream holds back. It exceeds the length of any secret.
	maxHeld = 64 << 10
)

// Stream masks a text that arrives in pieces, which may split a secret anywhere.
type Stream struct {
	masker *Masker
	// shown is the unmasked tail of the text that has been returned. held is the text that has not been returned yet.
	shown, held string
}

// NewStream returns a Stream for one text.
func (m *Masker) NewStream() *Stream { return &Stream{masker: m} }

// Next adds a piece, and returns the masked text that is safe to show so far. It only holds back a tail that may be the
// start of a secret.
func (s *Stream) Next(piece string) string { return s.release(piece, false) }

// End returns what is still held back.
func (s *Stream) End() string { return s.release("", true) }

func (s *Stream) release(piece string, all bool) string {
	text := s.shown + s.held + piece
	found := s.masker.current().findAll(text)
	part := span{len(s.shown), len(text)}
	for _, unfinished := range found.unfinished {
		if !all && len(text)-unfinished.start <= maxHeld {
			part.end = min(part.end, unfinished.start)
		}
	}
	for _, secret := range found.secrets {
		if secret.start < part.end && part.end < secret.end && len(text)-secret.start <= maxHeld {
			part.end = secret.start
		}
	}
	part.end = max(part.start, part.end)
	s.shown, s.held = text[max(0, part.end-streamContext):part.end], text[part.end:]
	return hide(text, part, found.secrets)
}
