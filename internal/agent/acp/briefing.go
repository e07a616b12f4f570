package acp

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/sandbox"
)

// sandboxBriefing explains in advance what a command's own error does not.
const sandboxBriefing = "You work in Errand's sandbox. You can write to the project, /tmp and a private home folder. " +
	"The network goes through a proxy, which answers 403 for any host that is not allowed; the usual package registries are. " +
	"If a host is refused, do not retry or look for a way around it. Go on without it, " +
	"and name the host in your reply, so that the user can allow it."

// briefing returns what the model must know about how it is run. ACP has no system prompt, so it leads a prompt.
func (r *run) briefing() string {
	var briefing string
	full := r.job.Sandbox.Level() == sandbox.Full
	if full {
		briefing = sandboxBriefing + "\n\n"
	}
	if r.client.isCodex() && codexMode(variablesOf(r.job.Env)) == codexAskingMode {
		briefing += codexEscalation + "\n\n"
	}
	if r.client.isCodex() && !full {
		briefing += codexInstructions(r.job.Dir)
	}
	return briefing
}

// brief puts the briefing before a turn, unless the conversation has it already, and names the hosts that were blocked
// since the last turn. It never adds a turn.
func (r *run) brief(t turn) turn {
	if strings.HasPrefix(t.preface+t.Text, "/") { // An agent's own command must come first.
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
