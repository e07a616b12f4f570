package acp

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"

	"github.com/joho/godotenv"

	"github.com/errand/errand/internal/base/fspath"
	"github.com/errand/errand/internal/local/sandbox"
)

// geminiProjectName is the form of the names that Gemini CLI gives to the folders of its projects.
var geminiProjectName = regexp.MustCompile(`^[a-z0-9-]+$`)

func geminiNeeds(l launch) sandbox.Needs {
	base := cmp.Or(l.env["GEMINI_CLI_HOME"], l.env.inHome())
	home := filepath.Join(base, ".gemini")
	env := variables{}
	saved, _ := godotenv.Read(filepath.Join(home, ".env"))
	maps.Copy(env, saved)
	maps.Copy(env, l.env)

	needs := sandbox.Needs{
		Folders: []string{home},
		Settings: append(fspath.JoinEach(home, "settings.json", ".env", "GEMINI.md", "trustedFolders.json", "projects.json", "google_accounts.json",
			"gemini-credentials.json", "policies", "commands", "skills", "agents", "extensions", "acknowledgments"),
			filepath.Join(base, ".agents", "skills")),
		Logins:    fspath.JoinEach(home, "oauth_creds.json"),
		Hosts:     []string{"cloudcode-pa.googleapis.com", "oauth2.googleapis.com", env["CODE_ASSIST_ENDPOINT"]},
		Telemetry: []string{"play.googleapis.com"},
		Variables: []string{"GEMINI_API_KEY_AUTH_MECHANISM", "GEMINI_CLI_CUSTOM_HEADERS", "GOOGLE_CLOUD_ACCESS_TOKEN"},
	}
	addProvider(&needs, env, "gemini")
	// The rest of tmp has programs and skills, which Gemini CLI also uses outside the sandbox.
	if name := readJSON(filepath.Join(home, "projects.json")).Get("projects").Map()[l.dir].Str; geminiProjectName.MatchString(name) {
		needs.Shared = []string{filepath.Join(home, "tmp", name, "chats")}
	}
	login := readJSON(filepath.Join(home, "settings.json")).Get("security.auth.selectedType").Str
	if login == "vertex-ai" || env["GOOGLE_GENAI_USE_VERTEXAI"] == "true" {
		needs.Hosts = append(needs.Hosts, "aiplatform.googleapis.com", env["GOOGLE_VERTEX_BASE_URL"])
		if location := env["GOOGLE_CLOUD_LOCATION"]; location != "" {
			needs.Hosts = append(needs.Hosts, location+"-aiplatform.googleapis.com", "aiplatform."+location+".rep.googleapis.com")
		}
		needs.Variables = append(needs.Variables, "GOOGLE_APPLICATION_CREDENTIALS")
		needs.Settings = append(needs.Settings,
			cmp.Or(env["GOOGLE_APPLICATION_CREDENTIALS"], l.env.inHome(".config", "gcloud", "application_default_credentials.json")))
	}
	return needs
}
