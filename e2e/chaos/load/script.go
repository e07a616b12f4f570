package load

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
)

//go:embed agent.sh
var agentScript []byte

func (l *Load) scriptPath() string { return filepath.Join(l.config.Dir, "agent.sh") }
func (l *Load) ledgerPath() string { return filepath.Join(l.config.Dir, "ledger") }

// Agent returns the program and arguments of the runners' agent.
func (l *Load) Agent() []string { return []string{"sh", l.scriptPath(), l.ledgerPath()} }

func (l *Load) writeScript(script []byte) error {
	return errors.Join(os.WriteFile(l.scriptPath(), script, 0o600), os.WriteFile(l.ledgerPath(), nil, 0o600))
}

// readLedger adds what the runners' agents noted to the history.
func (l *Load) readLedger(h *history.History) error {
	raw, err := os.ReadFile(l.ledgerPath())
	if err != nil {
		return err
	}
	placeOf := map[string]int{}
	for line := range strings.Lines(string(raw)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		if len(fields) < 4 {
			return fmt.Errorf("the ledger has the line %q", line)
		}
		e := history.Entry{Agent: fields[0], Execution: fields[1], Act: history.Act(fields[2]), Text: fields[3]}
		switch key := e.Text + ":" + e.Execution; e.Act {
		case "tried":
			w := history.Write{Op: history.Op(e.Text), Key: key, Outcome: history.Unknown}
			if w.Op == history.Deliver {
				w.Digest = digest([]byte(e.Execution + "\n"))
			}
			placeOf[key], h.Writes = len(h.Writes), append(h.Writes, w)
		case "did":
			h.Writes[placeOf[key]].Outcome = history.Acknowledged
		default:
			h.Ledger = append(h.Ledger, e)
		}
	}
	return nil
}
