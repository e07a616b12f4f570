package acp

import (
	"cmp"
	"path/filepath"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/sandbox"
)

// modelCatalog is where Cline and OpenCode look up their providers' models.
const modelCatalog = "models.dev"

// clineNeeds saves only the tokens of Cline's login, because the same file holds its providers' addresses.
// It shares no database, because those also hold scheduled jobs.
func clineNeeds(l launch) sandbox.Needs {
	home := cmp.Or(l.option("--config"), l.env["CLINE_DIR"], l.env.inHome(".cline"))
	data := cmp.Or(l.option("--data-dir"), l.env["CLINE_DATA_DIR"], filepath.Join(home, "data"))
	providersFile := cmp.Or(l.env["CLINE_PROVIDER_SETTINGS_PATH"], filepath.Join(data, "settings", "providers.json"))
	needs := sandbox.Needs{
		Folders: []string{home, data},
		Settings: append(fspath.JoinEach(home, "rules", "skills", "workflows", "agents", "hooks", "plugins"),
			providersFile, l.env.inHome("Documents", "Cline", "Rules"), l.env.inHome(".agents", "skills"),
			cmp.Or(l.env["CLINE_GLOBAL_SETTINGS_PATH"], filepath.Join(data, "settings", "global-settings.json")),
			cmp.Or(l.env["CLINE_MCP_SETTINGS_PATH"], filepath.Join(data, "settings", "cline_mcp_settings.json"))),
		Logins:      []string{providersFile},
		TokenFields: []string{"accessToken", "refreshToken", "expiresAt"},
		Shared:      []string{cmp.Or(l.env["CLINE_SESSION_DATA_DIR"], filepath.Join(data, "sessions"))},
		Hosts:       []string{modelCatalog, l.env["CLINE_API_BASE_URL"]},
		Telemetry:   []string{"data.cline.bot"},
		Variables:   []string{"CLINE_API_KEY"},
	}
	settings := readJSON(providersFile)
	for _, id := range []string{"cline", l.env["CLINE_PROVIDER"], settings.Get("lastUsedProvider").Str} {
		addProvider(&needs, l.env, id)
		needs.Hosts = append(needs.Hosts, settings.Get("providers").Map()[id].Get("settings.baseUrl").Str)
	}
	return needs
}
