//go:build linux || darwin

package acp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/acp"
	"github.com/errand/errand/internal/local/sandbox"
)

// needsOf returns the needs of "sh" with these arguments, for the project /src/shop.
func needsOf(t *testing.T, env []string, args ...string) sandbox.Needs {
	t.Helper()
	driver, err := acp.New("sh", args...)
	require.NoError(t, err)
	return driver.Needs(env, "/src/shop")
}

func TestAgentIsKnownByItsProgramItsArgumentsOrItsScript(t *testing.T) {
	t.Parallel()
	bin := filepath.Join(t.TempDir(), "cline")
	for _, name := range []string{"npx", "codex-acp", "other", "node_modules/@google/gemini-cli/bundle/main.js"} {
		write(t, filepath.Join(bin, name), "")
	}
	write(t, filepath.Join(bin, "wrapper"), "#!/bin/sh\n# Not gemini any more.\nexec \"$HOME/bin/opencode\" acp\n")
	require.NoError(t, os.Symlink("node_modules/@google/gemini-cli/bundle/main.js", filepath.Join(bin, "link")))
	for _, c := range []struct {
		command []string
		folder  string
	}{
		{[]string{"codex-acp"}, "/home/.codex"},
		{[]string{"npx", "-y", "@agentclientprotocol/codex-acp@2.14.1"}, "/home/.codex"},
		{[]string{"npx", "opencode-ai@latest", "acp", "--model", "gemini"}, "/home/.config/opencode"},
		{[]string{"link", "--acp"}, "/home/.gemini"},
		{[]string{"wrapper"}, "/home/.config/opencode"},
		{[]string{"other", "-c", "cd x && cline --acp"}, "/home/.cline"},
		{[]string{"other", "--model", "gemini-2.5-pro"}, ""},
	} {
		driver, err := acp.New(filepath.Join(bin, c.command[0]), c.command[1:]...)
		require.NoError(t, err)
		assert.Equal(t, c.folder, append(driver.Needs([]string{"HOME=/home"}, "").Folders, "")[0], c.command)
	}
}

func TestCodexNeedsItsChosenProviderAlone(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	write(t, filepath.Join(home, "config.toml"), "\uFEFFmodel_provider = 'work'\r\n"+`
		[model_providers.work]
		base_url = "https://llm.example/v1"
		env_key = "WORK_KEY"
		env_http_headers = { X-Team = "TEAM_TOKEN" }
		[model_providers.other]
		base_url = "http://localhost:9/v1"
		env_key = "OTHER_KEY"`)
	needs := needsOf(t, []string{"CODEX_HOME=" + home}, "codex-acp")
	assert.Equal(t, []string{"api.openai.com", "auth.openai.com", "chatgpt.com", "https://llm.example/v1"}, needs.Hosts)
	assert.Equal(t, []string{"CODEX_API_KEY", "CODEX_CONFIG", "DEFAULT_AUTH_REQUEST", "OPENAI_API_KEY", "TEAM_TOKEN", "WORK_KEY"}, needs.Variables)
	assert.Equal(t, []string{home + "/auth.json", home + "/sessions"}, append(needs.Logins, needs.Shared...))

	needs = needsOf(t, []string{"CODEX_HOME=" + home, `CODEX_CONFIG={"model_provider":"other"}`}, "codex-acp")
	assert.Contains(t, needs.Hosts, "http://localhost:9/v1")
	assert.NotContains(t, needs.Variables, "WORK_KEY")
}

func TestGeminiSharesOnlyTheConversationsOfTheProject(t *testing.T) {
	t.Parallel()
	base := t.TempDir()
	home := filepath.Join(base, ".gemini")
	write(t, filepath.Join(home, "projects.json"), `{"projects":{"/src/shop":"shop-1","/src/other":"other"}}`)
	write(t, filepath.Join(home, ".env"), "export GOOGLE_CLOUD_LOCATION='europe-west4'\n")
	write(t, filepath.Join(home, "settings.json"), `{ /* At work. */ "security": {"auth": {"selectedType": "vertex-ai"}}}`)
	needs := needsOf(t, []string{"GEMINI_CLI_HOME=" + base}, "gemini")
	assert.Equal(t, []string{home + "/oauth_creds.json", home + "/tmp/shop-1/chats"}, append(needs.Logins, needs.Shared...))
	assert.Contains(t, needs.Hosts, "europe-west4-aiplatform.googleapis.com")
	assert.Contains(t, needs.Variables, "GEMINI_API_KEY")
}

func TestClineAndOpenCodeNeedTheProvidersInTheirSettings(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	write(t, filepath.Join(home, "data", "settings", "providers.json"),
		`{"lastUsedProvider":"groq","providers":{"groq":{"settings":{"baseUrl":"http://127.0.0.1:9/v1"}}}}`)
	needs := needsOf(t, []string{"HOME=" + home}, "cline", "--data-dir="+home+"/data")
	assert.Equal(t, []string{"api.cline.bot", "api.groq.com", "http://127.0.0.1:9/v1", "models.dev"}, needs.Hosts)
	assert.Equal(t, []string{home + "/data/settings/providers.json", home + "/data/sessions"}, append(needs.Logins, needs.Shared...))
	assert.Equal(t, []string{"accessToken", "refreshToken", "expiresAt"}, needs.TokenFields)
	assert.Equal(t, []string{"cline"}, needs.Program[1:])

	write(t, filepath.Join(home, ".config", "opencode", "opencode.jsonc"), `{
		"model": "ollama/qwen", // On this machine.
		"provider": {"work": {"options": {"baseURL": "https://{env:LLM}/v1", "apiKey": "{env:WORK_KEY}"},}},
		"mcp": {"db": {"environment": {"PASSWORD": "{env:DB_PASSWORD}"}}},
	}`)
	needs = needsOf(t, []string{"HOME=" + home, "LLM=llm.example"}, "opencode", "acp")
	assert.Equal(t, []string{"https://llm.example/v1", "localhost:11434", "models.dev", "opencode.ai"}, needs.Hosts)
	assert.Equal(t, []string{"LLM", "OPENCODE_API_KEY", "OPENCODE_CONFIG_CONTENT", "WORK_KEY"}, needs.Variables)
	assert.Equal(t, []string{home + "/.local/share/opencode/auth.json"}, append(needs.Logins, needs.Shared...))
	assert.Equal(t, []string{"access", "refresh", "expires"}, needs.TokenFields)
}

func TestUnknownAgentGetsTheWellKnownProvidersAndNoFiles(t *testing.T) {
	t.Parallel()
	needs := needsOf(t, []string{"HOME=/home", "OPENAI_BASE_URL=http://localhost:9"}, "agent.sh")
	assert.Subset(t, needs.Hosts, []string{"api.anthropic.com", "api.openai.com", "http://localhost:9"})
	assert.NotContains(t, needs.Hosts, "localhost:11434")
	assert.Subset(t, needs.Variables, []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY"})
	assert.Empty(t, append(needs.Folders, needs.Settings...))
}
