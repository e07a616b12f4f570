package claude

import (
	"bytes"
	"image"
	_ "image/gif" // The formats that the model takes and that the standard library can check.
	_ "image/jpeg"
	_ "image/png"
	"os"
	"slices"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/local/agent"
)

// The API's limits on an image, whose size grows by a third when it is encoded.
const (
	maxImageBytes = 5_000_000 / 4 * 3
	maxImageSide  = 8000
	maxImages     = 5 // in one prompt, since every later request of the conversation carries them
)

// sentPrompt is a prompt from Send that Claude Code has not finished with.
type sentPrompt struct {
	uuid  string // the id by which Claude Code refers to it
	id    string
	line  object // nil while the prompt is being taken
	began bool
}

func (r *run) Send(take func() (agent.Prompt, error)) error {
	// Add the entry first, so that the run cannot end while take is running.
	entry := &sentPrompt{uuid: uuid.NewString()}
	r.mu.Lock()
	if r.state != working {
		r.mu.Unlock()
		return agent.ErrNoMorePrompts
	}
	r.sent = append(r.sent, entry)
	r.mu.Unlock()

	prompt, err := take()
	if err != nil {
		r.settle(entry.uuid)
		return err
	}
	r.sessionState.attach(prompt.Attachments)
	name := promptUUID(prompt)
	line := userLine(name, prompt)
	r.mu.Lock()
	defer r.mu.Unlock()
	entry.uuid, entry.id, entry.line = name, prompt.ID, line
	r.process.send(line)
	return nil
}

// follow tracks the lifecycle of a sent prompt, which Claude Code either merges into the running turn or runs as a new turn.
func (r *run) follow(l *line) {
	switch l.State {
	case "queued":
	case "started":
		if id, first := r.markBegun(l.CommandUUID); first {
			r.host.Began(id)
		}
	default:
		r.settle(l.CommandUUID)
	}
}

func (r *run) markBegun(uuid string) (id string, first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.busy = true
	for _, prompt := range r.sent {
		if prompt.uuid == uuid && !prompt.began {
			prompt.began = true
			return prompt.id, true
		}
	}
	return "", false
}

func (r *run) settle(uuid string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = slices.DeleteFunc(r.sent, func(p *sentPrompt) bool { return p.uuid == uuid })
	r.finishIfIdle()
}

// userLine builds the input line for a prompt. It names every attachment by its path, and also embeds the images.
func userLine(uuid string, prompt agent.Prompt) object {
	var blocks []object
	for _, attachment := range prompt.Attachments {
		if len(blocks) == maxImages {
			break
		}
		if block := imageBlock(attachment.Path); block != nil {
			blocks = append(blocks, block)
		}
	}
	var content any = prompt.WithPaths()
	if blocks != nil {
		blocks = append(blocks, object{"type": "text", "text": content})
		content = blocks
	}
	return object{"type": "user", "uuid": uuid, "message": object{"role": "user", "content": content}}
}

// imageBlock returns a file as an image block. It checks the content, not the name, since an image that the API refuses
// would also fail every later prompt.
func imageBlock(path string) object {
	if info, err := os.Stat(path); err != nil || info.Size() > maxImageBytes {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || max(size.Width, size.Height) > maxImageSide {
		return nil
	}
	return object{"type": "image", "source": object{"type": "base64", "media_type": "image/" + format, "data": data}}
}
