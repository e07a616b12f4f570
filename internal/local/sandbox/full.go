package sandbox

import (
	"context"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/internal/base/fspath"
)

// personalFolders hold people's files, and services' data and sockets. A full sandbox hides them, except for the parts
// that are explicitly added. The rest of the machine is read-only.
var personalFolders = []string{"/home", "/Users", "/root", "/run", "/var", "/tmp", "/mnt", "/media", "/Volumes", "/srv"}

// systemFolders are the parts of the personal folders that belong to installed programs.
var systemFolders = []string{
	"/var/lib/dpkg", "/var/lib/rpm", "/var/lib/gems", "/var/lib/texmf", "/var/lib/ca-certificates", "/var/lib/snapd/snap",
	"/var/cache/fontconfig", "/var/db/timezone", "/var/select", "/run/current-system", "/home/linuxbrew",
}

// systemCredentials are hidden because a runner that is root could read them.
var systemCredentials = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private",
	"/etc/letsencrypt", "/etc/wireguard", "/etc/kubernetes", "/etc/rancher", "/etc/krb5.keytab", "/etc/apt/auth.conf",
	"/etc/apt/auth.conf.d", "/etc/NetworkManager/system-connections",
}

// homeCredentials are normally hidden along with the home folder. They are listed in case they are links to somewhere else.
var homeCredentials = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".pgpass", ".pypirc", ".npmrc",
	".password-store", ".config", ".local/share/keyrings",
}

// credentialVariables name files or folders of credentials, wherever those are.
var credentialVariables = []string{
	"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG",
	"DOCKER_CONFIG", "GH_CONFIG_DIR", "GNUPGHOME", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "NETRC",
	"PASSWORD_STORE_DIR", "XAUTHORITY", "XDG_RUNTIME_DIR",
}

var accountHome = sync.OnceValue(func() string {
	if account, err := user.Current(); err == nil && account.Uid != "65534" { // the home of the user "nobody" is a system folder
		return account.HomeDir
	}
	return ""
})

// prepareFull gives the box its view, its environment, its private home and its network.
func (b *Box) prepareFull(ctx context.Context) (err error) {
	l := b.launcher
	if b.spec.Project != "" {
		if b.guard, err = l.beginProjectGuard(ctx, b.spec); err != nil {
			return err
		}
	}
	packages := readPackageSettings(l.env)
	v := &view{root: readOnly}
	v.add(hidden, personalFolders...)
	v.add(hidden, accountHome(), l.env.get("TMPDIR"))
	if err := b.addPrivateFolders(v, packages.caches); err != nil {
		return err
	}
	b.addCredentials(v, packages)
	v.add(hidden, l.cfg.Hidden...)
	v.add(visible, slices.Concat(systemFolders, l.cfg.AllowRead, b.spec.Readable)...)
	b.addToolchains(v)
	if err := b.addAgentFolders(v); err != nil {
		return err
	}
	b.addProject(v)
	b.env = l.env.withoutSecrets(b.spec.Needs.Variables).with("HOME="+l.env.home(), "TMPDIR=/tmp")
	b.env = b.env.with(unsignedCommits...)
	if err := b.prepareHome(ctx, v, packages); err != nil {
		return err
	}
	for _, path := range l.cfg.Hidden {
		v.pin(realPath(path))
	}
	b.view = v.simplified()

	hosts := slices.Concat(defaultRegistries, packages.registries, b.spec.Needs.Hosts)
	if b.guard != nil {
		hosts = append(hosts, b.guard.registries...)
	}
	b.network = newNetwork(l.env, b.spec.ServerURL, append(hostPatterns(hosts), l.cfg.AllowHosts...), b.spec.Hosts)
	b.network.unreported = b.spec.Needs.Telemetry
	b.atClose(b.network.proxy.Close)
	return nil
}

// addPrivateFolders replaces the temporary folders for this prompt, and the home folder and the caches for the project.
func (b *Box) addPrivateFolders(v *view, caches []string) error {
	l := b.launcher
	v.replace("/tmp", b.tempDir())
	v.replace("/var/tmp", b.tempDir())
	store := l.projectDir(b.spec.Project)
	if b.spec.Project == "" {
		store = b.dir
	}
	home := l.env.home()
	for i, folder := range slices.Concat([]string{home}, b.spec.Needs.Folders, caches) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if folder = realPathOutsidePrivate(v, filepath.Clean(folder)); i > 0 {
			if fspath.Contains(home, folder) || fspath.Contains(folder, home) || fspath.Contains(b.spec.Root, folder) || fspath.Contains(folder, b.spec.Root) {
				continue
			}
		}
		if v.at(folder).showsRealFiles() && os.MkdirAll(folder, 0o700) != nil {
			continue // There is nothing to mount on, and the program could not have made it either.
		}
		source := filepath.Join(store, "private", digest(folder))
		if i == 0 {
			source = filepath.Join(store, "private", "home")
		}
		if err := os.MkdirAll(source, 0o700); err != nil {
			return err
		}
		v.replace(folder, source)
	}
	return nil
}

// addCredentials hides the credentials that are not in a hidden or private folder already.
func (b *Box) addCredentials(v *view, packages packageSettings) {
	env := b.launcher.env
	paths := slices.Concat(systemCredentials, fspath.JoinEach(env.home(), homeCredentials...), packages.relocated)
	for _, name := range credentialVariables {
		if !matchesName(b.spec.Needs.Variables, name) && environment(b.spec.Env).get(name) == "" {
			paths = append(paths, filepath.SplitList(env.get(name))...)
		}
	}
	for _, path := range paths {
		if path = realPath(path); v.at(path).showsRealFiles() {
			v.add(hidden, path)
		}
	}
}

// addAgentFolders shows the agent its settings folders, and lets it write its transcripts.
func (b *Box) addAgentFolders(v *view) error {
	for _, path := range b.spec.Needs.Settings {
		entries, err := os.ReadDir(path)
		if err != nil {
			continue // A file is copied instead.
		}
		v.add(visible, path)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 && !holdsHome(b.launcher.env, filepath.Join(path, entry.Name())) {
				v.add(visible, realPath(filepath.Join(path, entry.Name())))
			}
		}
	}
	for _, path := range b.spec.Needs.Shared {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return err
		}
		v.add(writable, path)
	}
	return nil
}

// addProject lets programs write to the project or its worktree, except for what would be run outside the sandbox.
func (b *Box) addProject(v *view) {
	if b.spec.Project != "" {
		v.add(visible, b.spec.Project)
		if top := repositoryTop(b.spec.Project); !holdsHome(b.launcher.env, top) {
			v.add(visible, top)
		}
	}
	v.add(writable, b.launcher.cfg.AllowWrite...)
	v.add(writable, b.spec.Root, b.ScratchDir())
	if b.guard == nil {
		return
	}
	v.add(visible, b.guard.git.Readable()...)
	v.add(writable, b.guard.git.Writable()...)
	v.add(readOnly, b.guard.git.ReadOnly()...)
	for _, gitDir := range b.guard.git.Writable() {
		v.add(readOnly, filepath.Join(gitDir, "info", "exclude")) // A line in it would keep a file out of the diff.
	}
}

// repositoryTop returns the nearest folder from dir upwards that has a .git, or else dir. Like git, it ignores an
// empty .git folder, which would otherwise show the agent all that lies around it.
func repositoryTop(dir string) string {
	for _, above := range fspath.Ancestors(dir) {
		dotGit := filepath.Join(above, ".git")
		if entries, err := os.ReadDir(dotGit); exists(dotGit) && (err != nil || len(entries) > 0) {
			return above
		}
	}
	return dir
}

// holdsHome reports whether showing a path would show the real home folder.
func holdsHome(env environment, path string) bool { return fspath.Contains(realPath(path), env.home()) }
