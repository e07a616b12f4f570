package secret

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

var (
	secretFile = regexp.MustCompile(`^([^/]*/)?(` + strings.Join([]string{
		`\.env([._-][^/]+)?`, `[^/]+\.env`, `\.envrc`, `\.dev\.vars(\.[^/]+)?`,
		`id_(rsa|dsa|ecdsa|ed25519)(_sk)?`, `[^/]+\.(p12|pfx|jks|keystore|ppk)`, `(master|private|server)\.key`, `credentials/[^/]+\.key`,
		`[._]netrc`, `\.pgpass`, `\.pypirc`, `\.git-credentials`, `\.htpasswd`, `\.vault-token`, `\.s3cfg`,
		`\.?credentials(\.(json|toml|ya?ml|ini))?`, `\.?secrets\.(json|toml|ya?ml|ini|properties|tfvars)`, `\.secrets`,
		`client_secret[^/]*\.json`, `service[_-]?account([_-]?key)?\.json`, `oauth_creds\.json`, `application_default_credentials\.json`,
		`\.docker/config\.json`, `\.kube/config`, `kubeconfig`, `[^/]+\.tfstate(\.backup)?`,
	}, "|") + `)$`)
	template = regexp.MustCompile(`^templates/|(^|[/._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema)([._-][^/]*)?$`)
)

// isSource reports whether a file's extension is that of source code, prose or an image. This rules out most of a
// project quickly, and also names such as .env.d.ts.
func isSource(path string) bool {
	switch filepath.Ext(path) {
	case ".c", ".cc", ".cjs", ".class", ".cpp", ".cs", ".css", ".go", ".h", ".html", ".java", ".js", ".jsx", ".kt", ".map", ".md", ".mjs",
		".o", ".php", ".png", ".py", ".rb", ".rs", ".svg", ".swift", ".ts", ".tsx", ".vue":
		return true
	}
	return false
}

// IsFile reports whether a file is named like one that holds secrets. A template, such as .env.example, is not.
func IsFile(path string) bool {
	if isSource(path) {
		return false
	}
	path = strings.ToLower(lastTwo(filepath.ToSlash(path)))
	return secretFile.MatchString(path) && !template.MatchString(path)
}

// lastTwo returns a slash-separated path's last folder and its name.
func lastTwo(path string) string {
	folder := path[:max(0, strings.LastIndexByte(path, '/'))]
	return path[strings.LastIndexByte(folder, '/')+1:]
}

// MaxFileSize is the size in bytes above which a file is not searched for secrets.
const MaxFileSize = 1 << 20

// HoldsPrivateKey reports whether a file's content has a PEM private key in it.
func HoldsPrivateKey(content []byte) bool {
	if len(content) > MaxFileSize || !bytes.Contains(content, []byte("PRIVATE KEY")) {
		return false
	}
	var found findings
	findPrivateKeys(string(content), &found)
	return len(found.secrets) > 0
}

// FileHoldsPrivateKey is HoldsPrivateKey for a file on disk.
func FileHoldsPrivateKey(path string) bool { return HoldsPrivateKey(readSmall(os.OpenFile, path)) }

// CheckDeliverable returns an error if the file holds a private key, or if its path, its symlink target or the name
// that it is delivered under is that of a secrets file.
func CheckDeliverable(path, name string) error {
	if target, _ := filepath.EvalSymlinks(path); IsFile(name) || IsFile(target) || IsFile(path) || FileHoldsPrivateKey(path) {
		return NotDeliverable(name)
	}
	return nil
}

// NotDeliverable is the error for an attempt to deliver a file of secrets.
func NotDeliverable(name string) error {
	return fmt.Errorf("%q is a file of secrets, which everyone in the workspace could read; "+
		"deliver a copy without them under another name, such as .env.example", name)
}

// readSmall returns the content of a regular file of up to MaxFileSize, and nil for any other file. It does not block
// on a FIFO.
func readSmall(open func(string, int, fs.FileMode) (*os.File, error), path string) []byte {
	f, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(f, MaxFileSize))
	return content
}
