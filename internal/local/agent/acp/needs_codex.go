package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/sandbox"
)

// codexSettings is the part of Codex's settings that says where its model is.
type codexSettings struct {
	Provider   string `json:"model_provider"   toml:"model_provider"`
	OpenAIURL  string `json:"openai_base_url"  toml:"openai_base_url"`
	ChatGPTURL string `json:"chatgpt_base_url" toml:"chatgpt_base_url"`
	Providers  map[string]struct {
		URL     string            `json:"base_url"         toml:"base_url"`
		Key     string            `json:"env_key"          toml:"env_key"`
		Headers map[string]string `json:"env_http_headers" toml:"env_http_headers"`
	} `json:"model_providers" toml:"model_providers"`
}

func codexHome(v variables) string { return cmp.Or(v["CODEX_HOME"], v.inHome(".codex")) }

// readCodexSettings reads the system's and the user's settings. It ignores errors, which Codex will report itself.
func readCodexSettings(v variables) (s codexSettings) {
	for _, path := range []string{"/etc/codex/config.toml", filepath.Join(codexHome(v), "config.toml")} {
		content, _ := os.ReadFile(path)
		_ = toml.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), &s)
	}
	_ = json.Unmarshal([]byte(v["CODEX_CONFIG"]), &s)
	s.Provider = cmp.Or(v["MODEL_PROVIDER"], s.Provider)
	return s
}

func (s codexSettings) openAIURL(v variables) string {
	return cmp.Or(s.OpenAIURL, v["OPENAI_BASE_URL"], "https://api.openai.com/v1")
}

func codexNeeds(l launch) sandbox.Needs {
	home, settings := codexHome(l.env), readCodexSettings(l.env)
	custom := settings.Providers[settings.Provider]
	needs := sandbox.Needs{
		Folders: []string{home},
		Settings: append(fspath.JoinEach(home, "config.toml", ".env", "AGENTS.md", "AGENTS.override.md", "rules", "skills", "prompts", "agents", "hooks.json"),
			l.env.inHome(".agents", "skills"), l.env["CODEX_PATH"]),
		Logins:    fspath.JoinEach(home, "auth.json"),
		Shared:    fspath.JoinEach(home, "sessions"),
		Hosts:     []string{settings.OpenAIURL, settings.ChatGPTURL, custom.URL},
		Variables: slices.AppendSeq([]string{"CODEX_API_KEY", "CODEX_CONFIG", "DEFAULT_AUTH_REQUEST", custom.Key}, maps.Values(custom.Headers)),
		// Codex uses bubblewrap for the commands that it runs without asking.
		NestedSandbox: true,
	}
	addProvider(&needs, l.env, "openai")
	if custom.URL == "" {
		addProvider(&needs, l.env, settings.Provider)
	}
	return needs
}
