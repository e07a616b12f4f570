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

// keyFor returns the key of the gateway's session in which a job's conversation is, or will be. It is on disk before
// anything is sent, since a kill can keep the host from hearing of it.
func (d *Driver) keyFor(job agent.Job) (string, error) {
	prefix, noted := "agent:"+d.cfg.Agent+":", recallKey(job.StateDir)
	key := job.Conversation
	switch {
	case strings.HasPrefix(noted, prefix) && (job.Retry || key == noted):
		return noted, nil
	case !strings.HasPrefix(key, prefix):
		key = prefix + "errand:" + strings.ToLower(rand.Text())
	}
	if err := atomicfile.Write(filepath.Join(job.StateDir, keyFile), []byte(key), atomicfile.Private); err != nil {
		return "", fmt.Errorf("cannot note OpenClaw's session, without which a retry would repeat the prompt: %w", err)
	}
	return key, nil
}

func recallKey(stateDir string) string {
	key, _ := os.ReadFile(filepath.Join(stateDir, keyFile))
	return string(key)
}
