package checkrun

import (
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent/proctree"
)

const (
	// maxOutput is how much of the end of a check's output the server keeps.
	maxOutput = 64 << 10
	// rawOutput is how much is masked. It is far more, so that a secret which straddles the final cut is still recognized.
	rawOutput = 8 * maxOutput
)

// terminalCodes matches a terminal's control sequences: colours and cursor moves, titles and links, and the short ones.
var terminalCodes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)?|[ -/]*[0-~])?`)

// tail keeps the end of a check's output, in bounded memory.
type tail struct {
	kept  []byte
	isCut bool
}

func (t *tail) Write(b []byte) (int, error) {
	if t.kept = append(t.kept, b...); len(t.kept) > 2*rawOutput {
		t.kept, t.isCut = append(t.kept[:0], t.kept[len(t.kept)-rawOutput:]...), true
	}
	return len(b), nil
}

// text returns the output as plain text. Colours are removed before secrets are masked, since one may split a secret.
func (t *tail) text(masker *secret.Masker) string {
	s := string(t.kept)
	if _, rest, found := strings.Cut(s, "\n"); t.isCut && found && len(rest) > maxOutput {
		s = rest // The first line may begin with the unrecognizable end of a secret.
	}
	s = terminalCodes.ReplaceAllString(text.Sanitize(s), "")
	return text.Tail(masker.Mask(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)), maxOutput)
}

// AddLine adds a line of the runner's own to the end of a check's output.
func AddLine(output, line string) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return text.Tail(output+line+"\n", maxOutput)
}

// capture keeps the end of what a program writes to one stream.
type capture struct {
	writer *os.File
	reader *proctree.Output
	isRead chan struct{}
	tail   tail
}

// newCapture reads until the writer has been closed here and in the program.
func newCapture() (*capture, error) {
	reader, writer, err := proctree.NewOutput()
	if err != nil {
		return nil, err
	}
	c := &capture{writer: writer, reader: reader, isRead: make(chan struct{})}
	go func() {
		defer close(c.isRead)
		_, _ = io.Copy(&c.tail, reader)
		_ = reader.Close()
	}()
	return c, nil
}

func (c *capture) closeWriter() { _ = c.writer.Close() }

// finish returns the text, once the program has ended.
func (c *capture) finish(masker *secret.Masker) string {
	c.reader.Drain()
	<-c.isRead
	return c.tail.text(masker)
}
