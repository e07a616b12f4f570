package acp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// startPatience leaves time for npx to fetch an agent.
const startPatience = time.Minute

// The products whose departures from the protocol the driver allows for.
const (
	geminiCLI = "gemini-cli"
	openCode  = "OpenCode"
	cline     = "cline"
)

// client is a connection to an agent, with what the agent has said of itself.
type client struct {
	conn
	name     string // for people
	product  string // its own name for programs
	version  string
	speaks   bool // it has answered in ACP
	features sdk.AgentCapabilities
	// quotaResetAt is when the quota is reset, if the agent has said that it is spent.
	quotaResetAt time.Time
}

// decline also takes the news of the account's quota, which can come at any time.
func (c *client) decline(m *message) {
	if m.Method == "quota/status_update" {
		c.quotaResetAt = quotaResetAt(m.Params)
	}
	c.conn.decline(m)
}

// initialize offers neither files nor terminals, so the agent uses its own, inside its process tree.
func (c *client) initialize() error {
	var answer sdk.InitializeResponse
	request := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	request.ClientCapabilities.Auth.Meta = sdk.Meta{"gateway": agent.Encode(true)} // See codexLogin.
	if err := c.call(sdk.AgentMethodInitialize, request, &answer, startPatience); err != nil {
		return err
	}
	c.speaks, c.features = true, answer.AgentCapabilities
	if info := answer.AgentInfo; info != nil {
		c.product, c.version = info.Name, info.Version
		c.name = cmp.Or(text.Headline(text.Sanitize(cmp.Or(text.Of(info.Title), info.Name)), 60), c.name)
	}
	if answer.ProtocolVersion != sdk.ProtocolVersionNumber {
		return &agent.Error{Code: codeNotACP, Message: fmt.Sprintf(
			"%s speaks version %d of ACP, and Errand version %d; update the older of the two",
			c.name, answer.ProtocolVersion, sdk.ProtocolVersionNumber)}
	}
	return nil
}

func (c *client) newSession(job agent.Job, patience time.Duration) (sdk.SessionId, error) {
	var answer sdk.NewSessionResponse
	err := c.openSession(job, sdk.AgentMethodSessionNew, newSessionRequest(job), &answer, patience)
	if err == nil && answer.SessionId == "" {
		err = errors.New("its new session has no id")
	}
	return answer.SessionId, err
}

func newSessionRequest(job agent.Job) sdk.NewSessionRequest {
	return sdk.NewSessionRequest{Cwd: job.Dir, McpServers: toolServers(job)}
}

// openSession makes a request that begins or continues a conversation. Codex uses an API key in its environment only
// when it is told to, so if it has no login of its own, it is told to and asked again.
func (c *client) openSession(job agent.Job, method string, request, answer any, patience time.Duration) error {
	err := c.call(method, request, answer, patience)
	if refusal, ok := errors.AsType[*sdk.RequestError](err); !ok || refusal.Code != authRequired || !c.isCodex() {
		return err
	}
	login := codexLogin(variablesOf(job.Env))
	if login == nil {
		return err
	}
	if err := c.call(sdk.AgentMethodAuthenticate, login, nil, patience); err != nil {
		return err
	}
	return c.call(method, request, answer, patience)
}

// onlyTools leaves out those of Errand's tools that report steps and the end. Both already pass through the driver,
// and a second way would fight with the first.
var onlyTools = []string{"--tool=get_task", "--tool=ask_human", "--tool=deliver_file"}

func toolServers(job agent.Job) []sdk.McpServer {
	if job.Tools == nil {
		return []sdk.McpServer{}
	}
	server := &sdk.McpServerStdio{
		Name: job.Tools.Name, Command: job.Tools.Command, Args: slices.Concat(job.Tools.Args, onlyTools), Env: []sdk.EnvVariable{},
	}
	for _, entry := range job.Tools.Env {
		name, value, _ := strings.Cut(entry, "=")
		server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	return []sdk.McpServer{{Stdio: server}}
}
