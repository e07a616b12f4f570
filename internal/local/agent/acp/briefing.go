package acp

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/local/sandbox"
)

// briefing returns the instructions that tell the model how it is run. ACP has no system prompt, so they are put before a prompt.
func (r *run) briefing() string {
	var briefing string
	full := r.job.Sandbox.Level() == sandbox.Full
	if full {
		briefing = r.job.Sandbox.Briefing() + "\n\n"
	}
	if r.client.isCodex() && codexMode(variablesOf(r.job.Env)) == codexAskingMode {
		briefing += codexEscalation + "\n\n"
	}
	if r.client.isCodex() && !full {
		briefing += codexInstructions(r.job.Dir)
	}
	return briefing
}

// addBriefing puts the briefing before a turn's prompt, unless the conversation already has it. It also lists the hosts
// that were blocked since the last turn. It never adds a turn.
func (r *run) addBriefing(t turn) turn {
	if strings.HasPrefix(t.preface+t.Text, "/") { // A slash command works only at the start of a prompt.
		return t
	}
	if notice := r.job.Sandbox.TakeNotice(); notice != "" {
		t.preface = notice + "\n\n" + t.preface
	}
	briefing := r.briefing()
	if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(briefing))); digest != r.journal.Briefing {
		t.preface, r.journal.Briefing = briefing+t.preface, digest
	}
	return t
}
