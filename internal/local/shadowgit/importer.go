package shadowgit

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

// importer writes a git fast-import stream. Its commits have a fixed author and date, so the same files always give the same
// ID.
type importer struct {
	w     *bufio.Writer // keeps its first error; git's own error says why
	marks int
	asked []string
}

const importBranch = "refs/import"

// write stores the objects that fill describes, and returns the IDs of its commits in order. It changes no ref, so calls may
// run concurrently.
func (r *Repo) write(ctx context.Context, fill func(*importer)) ([]string, error) {
	in, pipe := io.Pipe()
	filled := make(chan struct{})
	go func() {
		defer close(filled)
		im := &importer{w: bufio.NewWriterSize(pipe, 64<<10)}
		fill(im)
		im.printf("reset %s\n\n", importBranch)
		for _, mark := range im.asked {
			im.printf("get-mark %s\n", mark)
		}
		im.printf("done\n")
		pipe.CloseWithError(im.w.Flush())
	}()
	var out strings.Builder
	err := r.git.run(ctx, in, &out, "fast-import", "--quiet", "--done")
	in.Close()
	<-filled
	return strings.Fields(out.String()), err
}

func (im *importer) printf(format string, args ...any) { fmt.Fprintf(im.w, format, args...) }

func (im *importer) mark() string {
	im.marks++
	return fmt.Sprintf(":%d", im.marks)
}

// blob stores content and returns a name for it that put accepts.
func (im *importer) blob(content []byte) string {
	mark := im.mark()
	im.printf("blob\nmark %s\ndata %d\n%s\n", mark, len(content), content)
	return mark
}

// commit starts a commit with the given tree, for put and remove to change. Tree and parent may be "".
func (im *importer) commit(message, tree, parent string) string {
	mark := im.mark()
	im.asked = append(im.asked, mark)
	im.printf("reset %[1]s\n\ncommit %[1]s\nmark %s\ncommitter Errand <> 0 +0000\ndata %d\n%s\n",
		importBranch, mark, len(message), message)
	if parent != "" {
		im.printf("from %s\n", parent)
	}
	if tree != "" {
		im.put("", modeFolder, tree)
	}
	return mark
}

func (im *importer) put(path, mode, object string) {
	im.printf("M %s %s \"%s\"\n", mode, object, pathEscapes.Replace(path))
}

func (im *importer) remove(path string) { im.printf("D \"%s\"\n", pathEscapes.Replace(path)) }

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
