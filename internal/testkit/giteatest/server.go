package giteatest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// The server's accounts.
const (
	// Owner owns every repository, and is the server's admin.
	Owner = "owner"
	// Runner and Teammate may write to every repository, and Outsider may only read.
	Runner   = "runner"
	Teammate = "teammate"
	Outsider = "outsider"
)

// config turns off all that would use the network or run in the background. Lists come in short pages, so that tests meet paging.
const config = `
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
ROOT_URL = http://127.0.0.1:%[1]s/
LOCAL_ROOT_URL = http://127.0.0.1:%[1]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[api]
MAX_RESPONSE_ITEMS = 5
[queue]
TYPE = immediate
; Run inside the request, this check makes a read of a merged pull request hang.
[queue.pr_patch_checker]
TYPE = channel
[queue.webhook_sender]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[packages]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Warn
`

// watchdog waits for a line, which says that Gitea has ended, or for the end of its input, which means that the tests have.
const watchdog = `trap '' INT TERM HUP; read -r _ || kill -9 "$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }`

// These are read before any test can change them with t.Setenv.
var (
	program, errNoProgram = exec.LookPath("gitea")
	searchPath            = os.Getenv("PATH")
	tempDir               = os.TempDir()
)

// server is a running Gitea.
type server struct {
	url, password string
	// tokens has each account's token.
	tokens map[string]string
}

var sharedServer = sync.OnceValues(func() (s *server, err error) {
	if errNoProgram != nil {
		return nil, errors.New("gitea is missing; run `scripts/install-tools gitea`, and put .tools/bin on PATH")
	}
	for range 3 { // Someone else may take the port first.
		if s, err = start(); err == nil {
			break
		}
	}
	return s, err
})

func start() (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(tempDir, "errand-gitea-")
	if err != nil {
		return nil, err
	}
	configFile := filepath.Join(dir, "app.ini")
	if err := os.WriteFile(configFile, fmt.Appendf(nil, config, port), 0o600); err != nil {
		return nil, err
	}
	command := func(ctx context.Context, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, program, append([]string{"--work-path", dir, "--config", configFile}, args...)...)
		// Each push starts the program again for its hooks, which is quicker with less garbage collection.
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + searchPath, "USER=gitea", "GOGC=400"}
		return cmd
	}

	running, stop := context.WithCancel(context.Background())
	var output bytes.Buffer
	web := command(running, "web")
	web.Stdout, web.Stderr, web.WaitDelay = &output, &output, time.Second
	ended, err := startWatched(web, dir, stop)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(running, 2*time.Minute)
	defer cancel()
	s := &server{url: "http://127.0.0.1:" + port, password: rand.Text(), tokens: map[string]string{}}
	err = retry(ctx, func() error { return s.call(ctx, "", http.MethodGet, "/version", nil, nil) })
	if err == nil {
		admin := command(ctx, "admin", "user", "create", "--admin", "--username", Owner, "--password", s.password, "--email", Owner+"@example.com", "--must-change-password=false")
		if text, runErr := admin.CombinedOutput(); runErr != nil {
			err = fmt.Errorf("%w: %s", runErr, text)
		}
	}
	if err == nil {
		err = s.createAccounts(ctx)
	}
	if err != nil {
		stop()
		<-ended
		return nil, fmt.Errorf("gitea did not start: %w\n%s", err, &output)
	}
	return s, nil
}

// startWatched starts web, and a shell that kills it and removes dir however this process ends. It calls stop when web has ended.
func startWatched(web *exec.Cmd, dir string, stop func()) (ended <-chan struct{}, err error) {
	if err := web.Start(); err != nil {
		stop()
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	shell := exec.CommandContext(context.Background(), "/bin/sh", "-c", watchdog, "sh", strconv.Itoa(web.Process.Pid), dir)
	shell.Env = []string{"PATH=" + searchPath}
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		stop()
		return nil, errors.Join(err, web.Wait(), os.RemoveAll(dir))
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = web.Wait()
		stop()
		_, _ = io.WriteString(input, "\n")
		_ = shell.Wait()
	}()
	return done, nil
}

func (s *server) createAccounts(ctx context.Context) error {
	for _, user := range []string{Owner, Runner, Teammate, Outsider} {
		scope := "all"
		if user == Runner {
			scope = "write:repository"
		}
		if user != Owner {
			account := object{"username": user, "email": user + "@example.com", "password": s.password, "must_change_password": false}
			if err := s.call(ctx, Owner, http.MethodPost, "/admin/users", account, nil); err != nil {
				return err
			}
		}
		token, err := s.newToken(ctx, user, scope)
		if err != nil {
			return err
		}
		s.tokens[user] = token
	}
	return nil
}

func (s *server) newToken(ctx context.Context, user string, scopes ...string) (string, error) {
	var token struct{ SHA1 string }
	err := s.call(ctx, user, http.MethodPost, "/users/"+user+"/tokens", object{"name": rand.Text(), "scopes": scopes}, &token)
	return token.SHA1, err
}

type object = map[string]any

// call sends a request to the API as user, or without signing in if user is empty. body and result may be nil.
func (s *server) call(ctx context.Context, user, method, path string, body, result any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, s.url+"/api/v1"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if user != "" {
		request.SetBasicAuth(user, s.password)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if data, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, data)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(data, result)
}

// retry calls try until it succeeds or ctx ends.
func retry(ctx context.Context, try func() error) error {
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := try()
		if ctx.Err() == nil {
			last = err
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)))
	if err != nil {
		return errors.Join(err, last)
	}
	return nil
}

func freePort() (string, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
