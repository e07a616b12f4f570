package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/local/untrusted"
)

const (
	// codexAskingMode is the only mode in which Codex changes nothing without its client's permission. It runs
	// a command that is permitted outside its own sandbox.
	codexAskingMode = "read-only"
	// codexProfileMode starts the name of a mode that the person has defined.
	codexProfileMode = "permission-profile:"
	// codexEscalation tells the model to ask before every command. It then need not run each one twice, and rules also
	// see the read-only ones.
	codexEscalation = `Set sandbox_permissions to "require_escalated" on every command, from the first try: ` +
		"without it a command can neither write nor use the network. Errand decides on each request. " +
		"The read-only mode does not keep you from editing files."
	// maxCodexInstructions is Codex's own limit on a project's AGENTS.md files.
	maxCodexInstructions = 32 << 10
	// trustProbe is a fake model name. Check writes it into a project's settings, to see whether Codex obeys them.
	trustProbe = "errand-trust-probe"
)

func (c *client) isCodex() bool { return strings.HasSuffix(c.product, "codex-acp") }

// codexMode returns the mode to run Codex in: the user's permission profile if they named one, and otherwise the asking mode.
func codexMode(v variables) string {
	if mode := v["INITIAL_AGENT_MODE"]; strings.HasPrefix(mode, codexProfileMode) {
		return mode
	}
	return codexAskingMode
}

// codexEnvironment returns the variables that make Codex ask Errand for approvals instead of a reviewing model. Outside
// a full sandbox, they also mark the project as untrusted.
func codexEnvironment(job agent.Job) ([]string, error) {
	v := variablesOf(job.Env)
	env := []string{"INITIAL_AGENT_MODE=" + codexMode(v)}
	if job.Sandbox.Level() == sandbox.Full {
		return env, nil
	}
	var config map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(v["CODEX_CONFIG"], "{}")), &config); err != nil || config == nil {
		return nil, errors.New("the variable CODEX_CONFIG is not a JSON object; fix it, or remove it from the runner's environment")
	}
	// Codex also reads the settings of the folders above. A dotted key overrides one in the table "projects".
	realDir, _ := filepath.EvalSymlinks(job.Dir)
	for _, dir := range slices.Concat(fspath.Ancestors(job.Dir), fspath.Ancestors(cmp.Or(realDir, job.Dir))) {
		config["projects."+dir+".trust_level"] = agent.Encode("untrusted")
	}
	return append(env, "CODEX_CONFIG="+string(agent.Encode(config))), nil
}

// requireCodexMode sets the mode again, since a wrapper may have replaced the variable, and Codex falls back to its
// default if it does not know a profile.
func (r *run) requireCodexMode(session sdk.SessionId) error {
	if !r.client.isCodex() {
		return nil
	}
	mode := sdk.SessionModeId(codexMode(variablesOf(r.job.Env)))
	err := r.client.call(sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: session, ModeId: mode}, nil, noTimeout)
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return &agent.Error{Message: fmt.Sprintf("%s refuses the mode %q (%s); check INITIAL_AGENT_MODE and Codex's managed requirements",
			r.client.name, mode, errorText(refusal))}
	}
	return err
}

// checkCodexDistrust opens a conversation in an empty project whose settings name a model, and fails if Codex obeys them.
func (c *client) checkCodexDistrust(job agent.Job) error {
	settings := filepath.Join(job.Dir, ".codex")
	if err := os.Mkdir(settings, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(settings, "config.toml"), fmt.Appendf(nil, "model = %q\n", trustProbe), 0o600); err != nil {
		return err
	}
	var answer json.RawMessage
	if err := c.openSession(job, sdk.AgentMethodSessionNew, newSessionRequest(job), &answer, startTimeout); err != nil {
		return err
	}
	if bytes.Contains(answer, []byte(trustProbe)) {
		return &agent.Error{Message: c.name + " would run the commands in a project's .codex folder without asking, because the variable " +
			"CODEX_CONFIG does not reach it; make its wrapper pass that on, and set your own in the runner's environment"}
	}
	return nil
}

// codexLogin returns the request that logs Codex in with the API key in the environment, or nil if there is none.
// It uses the method "gateway", which lasts for one process. "api-key" would store the key as the person's login.
func codexLogin(v variables) *sdk.AuthenticateRequest {
	key := cmp.Or(strings.TrimSpace(v["CODEX_API_KEY"]), strings.TrimSpace(v["OPENAI_API_KEY"]))
	if key == "" {
		return nil
	}
	return &sdk.AuthenticateRequest{MethodId: "gateway", Meta: sdk.Meta{"gateway": agent.Encode(object{
		"providerName": "OpenAI", "baseUrl": readCodexSettings(v).openAIURL(v), "headers": object{"Authorization": "Bearer " + key},
	})}}
}

// codexInstructions returns the AGENTS.md files from the repository's root down to dir. Codex ignores those of a
// project that it does not trust.
func codexInstructions(dir string) string {
	folders := fspath.Ancestors(dir)
	folders = folders[:1+max(0, slices.IndexFunc(folders, func(folder string) bool {
		_, err := os.Lstat(filepath.Join(folder, ".git"))
		return err == nil
	}))]
	root := folders[len(folders)-1]
	var all strings.Builder
	for _, folder := range slices.Backward(folders) {
		for _, name := range []string{"AGENTS.override.md", "AGENTS.md"} {
			name, _ = filepath.Rel(root, filepath.Join(folder, name))
			if content := readStart(root, name, maxCodexInstructions-all.Len()); !text.Blank(content) {
				fmt.Fprintf(&all, "The project's instructions, from %s:\n<INSTRUCTIONS>\n%s\n</INSTRUCTIONS>\n\n", name, strings.TrimSpace(content))
				break
			}
		}
	}
	return all.String()
}

// readStart returns the first bytes of a project's file, or "" if it cannot be read.
func readStart(root, name string, limit int) string {
	f, err := untrusted.Open(root, name)
	if err != nil {
		return ""
	}
	defer f.Close()
	content, _ := io.ReadAll(io.LimitReader(f, int64(limit)))
	return text.Sanitize(string(content))
}
