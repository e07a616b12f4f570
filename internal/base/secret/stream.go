package secret

const (
	// streamContext is more than the longest public lead of a secret.
	streamContext = 512
	// maxHeld is more than any secret, and bounds a stream's memory.
	maxHeld = 64 << 10
)

// Stream masks a text that arrives in pieces, which may split a secret anywhere.
type Stream struct {
	masker *Masker
	// shown is the end of what has been returned, unmasked, and held what has yet to be.
	shown, held string
}

// NewStream returns a Stream for one text.
func (m *Masker) NewStream() *Stream { return &Stream{masker: m} }

// Next takes a piece, and returns as much of the text as can be shown. It holds back only an end that may be the start
// of a secret.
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
