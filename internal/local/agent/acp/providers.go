package acp

import (
	"slices"

	"github.com/errand/errand/internal/local/sandbox"
)

// provider is a service that agents get their models from.
type provider struct {
	// ids are the provider's names in the settings of Cline and OpenCode.
	ids   []string
	hosts []string
	// keys are the variables that hold its secrets, and urls are the variables that override its address.
	keys, urls []string
}

var providers = []provider{
	{
		[]string{"anthropic"}, []string{"api.anthropic.com"},
		[]string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, []string{"ANTHROPIC_BASE_URL"},
	},
	{
		[]string{"openai", "openai-native", "openai-codex"}, []string{"api.openai.com", "auth.openai.com", "chatgpt.com"},
		[]string{"OPENAI_API_KEY"}, []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
	},
	{
		[]string{"google", "gemini"}, []string{"generativelanguage.googleapis.com"},
		[]string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"}, []string{"GOOGLE_GEMINI_BASE_URL"},
	},
	{[]string{"openrouter"}, []string{"openrouter.ai"}, []string{"OPENROUTER_API_KEY"}, nil},
	{[]string{"mistral"}, []string{"api.mistral.ai"}, []string{"MISTRAL_API_KEY"}, nil},
	{[]string{"deepseek"}, []string{"api.deepseek.com"}, []string{"DEEPSEEK_API_KEY"}, nil},
	{[]string{"groq"}, []string{"api.groq.com"}, []string{"GROQ_API_KEY"}, nil},
	{[]string{"xai"}, []string{"api.x.ai"}, []string{"XAI_API_KEY"}, nil},
	{[]string{"cline", "cline-pass"}, []string{"api.cline.bot"}, []string{"CLINE_API_KEY"}, nil},
	{[]string{"opencode"}, []string{"opencode.ai"}, []string{"OPENCODE_API_KEY"}, nil},
}

// namedProviders are allowed only for an agent whose settings name them, so that no local port is opened on a guess.
var namedProviders = map[string][]string{
	"ollama": {"localhost:11434"}, "lmstudio": {"localhost:1234"}, "github-copilot": {"*.githubcopilot.com", "api.github.com"},
}

func (p provider) addTo(needs *sandbox.Needs, env variables) {
	needs.Hosts, needs.Variables = append(needs.Hosts, p.hosts...), append(needs.Variables, p.keys...)
	for _, name := range p.urls {
		needs.Hosts = append(needs.Hosts, env[name])
	}
}

// addProvider adds what the provider with this id needs, if it is known.
func addProvider(needs *sandbox.Needs, env variables, id string) {
	needs.Hosts = append(needs.Hosts, namedProviders[id]...)
	for _, p := range providers {
		if slices.Contains(p.ids, id) {
			p.addTo(needs, env)
		}
	}
}
