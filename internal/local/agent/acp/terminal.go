package acp

import (
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
)

// terminal is a command's output, which Codex streams in the metadata of a call's updates.
type terminal struct {
	output   []byte
	exited   bool
	exitCode int64
}

func (t *terminal) add(update sdk.Patch[sdk.Meta]) {
	meta, _ := update.Value()
	if len(t.output) <= agent.MaxExcerpt { // Anything beyond that would be truncated anyway.
		t.output = append(t.output, gjson.GetBytes(meta["terminal_output_delta"], "data").Str...)
	}
	if exit, ok := meta["terminal_exit"]; ok {
		t.exited, t.exitCode = true, gjson.GetBytes(exit, "exit_code").Int()
	}
}

func (t *terminal) String() string {
	if t.exitCode == 0 {
		return string(t.output)
	}
	return strings.TrimSpace(fmt.Sprintf("Exit code %d\n%s", t.exitCode, t.output))
}
