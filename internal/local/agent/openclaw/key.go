package openclaw

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/agent"
)

const keyFile = "openclaw-session"

// keyFor returns the key of the gateway session for a job's conversation. It saves the key to disk before anything is
// sent, since the runner may be killed before the key is reported to the host.
func (d *Driver) keyFor(job agent.Job) (string, error) {
	prefix, noted := "agent:"+d.cfg.Agent+":", readKey(job.StateDir)
	key := job.Conversation
	switch {
	case strings.HasPrefix(noted, prefix) && (job.Retry || key == noted):
		return noted, nil
	case !strings.HasPrefix(key, prefix):
		key = prefix + "errand:" + strings.ToLower(rand.Text())
	}
	if err := atomicfile.Write(filepath.Join(job.StateDir, keyFile), []byte(key), atomicfile.Private); err != nil {
		return "", fmt.Errorf("cannot record OpenClaw's session, without which a retry would repeat the prompt: %w", err)
	}
	return key, nil
}

func readKey(stateDir string) string {
	key, _ := os.ReadFile(filepath.Join(stateDir, keyFile))
	return string(key)
}
