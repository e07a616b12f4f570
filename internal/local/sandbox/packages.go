package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/local/untrusted"
)

// defaultRegistries are the hosts from which the usual package managers download.
var defaultRegistries = []string{
	"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io", "nodejs.org",
	"pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com",
	"proxy.golang.org", "sum.golang.org", "storage.googleapis.com", // Go's proxy redirects there for large modules.
	"crates.io", "index.crates.io", "static.crates.io",
	"rubygems.org", "index.rubygems.org",
	"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org",
	"api.nuget.org", "packagist.org", "repo.packagist.org", "repo.hex.pm", "builds.hex.pm", "pub.dev",
}

// settingsFile is a package manager's settings for the user.
type settingsFile struct {
	// name is the file's path within the folder that the variable named folder points to. If that is unset, it is
	// within fallback in the home folder.
	folder, fallback, name string
	// variables may name the file itself.
	variables []string
}

var userSettingsFiles = []settingsFile{
	{name: ".npmrc", variables: []string{"NPM_CONFIG_USERCONFIG", "npm_config_userconfig"}},
	{name: ".yarnrc"},
	{name: ".yarnrc.yml"},
	{name: ".bunfig.toml"},
	{name: ".gemrc"},
	{name: ".condarc", variables: []string{"CONDARC"}},
	{name: ".pip/pip.conf", variables: []string{"PIP_CONFIG_FILE"}},
	{name: ".m2/settings.xml"},
	{folder: "XDG_CONFIG_HOME", fallback: ".config", name: "pip/pip.conf"},
	{folder: "XDG_CONFIG_HOME", fallback: ".config", name: "uv/uv.toml"},
	{folder: "XDG_CONFIG_HOME", fallback: ".config", name: "pnpm/rc"},
	{folder: "XDG_CONFIG_HOME", fallback: ".config", name: "go/env", variables: []string{"GOENV"}},
	{folder: "CARGO_HOME", fallback: ".cargo", name: "config.toml"},
	{folder: "GRADLE_USER_HOME", fallback: ".gradle", name: "gradle.properties"},
}

// projectSettingsFiles may name a project's own registries. In the last three, only some lines do.
var projectSettingsFiles = []string{
	".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pip.conf", "uv.toml", ".cargo/config.toml", "nuget.config", "NuGet.Config",
	"pyproject.toml", "requirements.txt", "Gemfile",
}

// cacheVariables move a cache, or a folder that holds one, away from its usual place under the home folder.
var cacheVariables = []string{
	"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
	"GOPATH", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "CARGO_TARGET_DIR", "GRADLE_USER_HOME", "NUGET_PACKAGES", "COMPOSER_HOME",
	"npm_config_cache", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER", "PNPM_HOME", "COREPACK_HOME", "BUN_INSTALL_CACHE_DIR", "DENO_DIR",
	"PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "CCACHE_DIR",
}

var (
	registryVariable = regexp.MustCompile(`(?i)registry|index_url|^uv_(default_)?index$|^goproxy$|^gosumdb$|_mirror$`)
	urlInText        = regexp.MustCompile(`https?://[^\s"'<>,|;)]+`)
	urlUser          = regexp.MustCompile(`://[^/\s,|]*@`)
	// manifestRegistry matches the lines of a manifest that name a registry, and not a home page or a dependency.
	// A url has the heading of its TOML table before it.
	manifestRegistry = regexp.MustCompile(`^(source\s+["']|-i\s|(--)?(extra-)?index-url|\[\[tool\.(poetry\.source|pdm\.source|uv\.index)]]\s*url\s*=)`)
	// proxySetting would send a package manager past the sandbox's proxy, which itself uses the company's.
	proxySetting = regexp.MustCompile(`(?im)^[ \t]*(systemProp\.)?(https?[-_.]?)?proxy(Host|Port)?[ \t]*[=: ].*$`)
	cacheSetting = regexp.MustCompile(`(?m)^[ \t]*(?:cache|cache-dir|store-dir|GOCACHE|GOMODCACHE|GOPATH)[ \t]*=[ \t]*"?(/[^"\r\n]+)`)
)

// packageSettings is what the user's package managers are set to.
type packageSettings struct {
	// copies are their settings files without credentials, by the paths at which programs look for them.
	copies map[string][]byte
	// relocated are the real files that a variable named.
	relocated []string
	// registries are URLs, and caches are folders.
	registries, caches []string
}

func readPackageSettings(env environment) packageSettings {
	s := packageSettings{copies: map[string][]byte{}}
	for _, file := range userSettingsFiles {
		path := filepath.Join(cmp.Or(env.get(file.folder), filepath.Join(env.home(), file.fallback)), file.name)
		source := path
		for _, variable := range file.variables {
			if named := env.get(variable); filepath.IsAbs(named) && named != os.DevNull {
				source, s.relocated = named, append(s.relocated, named)
			}
		}
		content, err := os.ReadFile(source)
		if s.copies[path] = nil; err != nil {
			continue
		}
		content = proxySetting.ReplaceAll(secret.StripCredentials(content), nil)
		s.copies[path] = content
		s.registries = append(s.registries, registriesIn(file.name, content)...)
		for _, match := range cacheSetting.FindAllSubmatch(content, -1) {
			s.caches = append(s.caches, filepath.SplitList(strings.TrimSpace(string(match[1])))...)
		}
	}
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); registryVariable.MatchString(name) {
			s.registries = append(s.registries, urlInText.FindAllString(value, -1)...)
		} else if slices.Contains(cacheVariables, name) {
			s.caches = append(s.caches, filepath.SplitList(value)...)
		}
	}
	return s
}

// isSettingsVariable reports whether a variable names a settings file. Such variables are dropped, since the sandbox's
// copy is in the default place.
func isSettingsVariable(name string) bool {
	return slices.ContainsFunc(userSettingsFiles, func(file settingsFile) bool { return slices.Contains(file.variables, name) })
}

// projectRegistries returns the host patterns of the registries that a project, or the repository around it, names.
func projectRegistries(project string) []string {
	var urls []string
	for _, dir := range slices.Compact([]string{project, repositoryTop(project)}) {
		for _, name := range projectSettingsFiles {
			if content, err := untrusted.ReadFile(dir, name, maxSettingsFile); err == nil {
				urls = append(urls, registriesIn(name, content)...)
			}
		}
	}
	return hostPatterns(urls)
}

// registriesIn returns the URLs in a settings file, except those in comments.
func registriesIn(name string, content []byte) (urls []string) {
	isManifest := slices.Contains([]string{"pyproject.toml", "requirements.txt", "Gemfile"}, name)
	var table string
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		line, _, _ = strings.Cut(" "+strings.TrimSpace(line), " #")
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			table = line
		} else if strings.HasPrefix(line, "url") {
			line = table + line
		}
		isRemark := strings.HasPrefix(line, ";") || strings.Contains(line, "xmlns") || strings.Contains(line, ".xsd") || strings.HasPrefix(line, "init")
		if !isRemark && !proxySetting.MatchString(line) && (!isManifest || manifestRegistry.MatchString(line)) {
			urls = append(urls, urlInText.FindAllString(line, -1)...)
		}
	}
	return urls
}
