package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// startTimeout is long enough for npx to download an agent.
const startTimeout = time.Minute

// The agents that deviate from the protocol in ways that the driver works around.
const (
	geminiCLI = "gemini-cli"
	openCode  = "OpenCode"
	cline     = "cline"
)

// client is a connection to an agent, with what the agent reported about itself in the handshake.
type client struct {
	conn
	name      string // the name shown to people
	product   string // the machine-readable name that the agent reported
	version   string
	speaksACP bool // the agent has sent a valid ACP answer
	features  sdk.AgentCapabilities
	models    modelChoice
	// quotaResetAt is when the quota resets, if the agent has reported that it is used up.
	quotaResetAt time.Time
}

// rejectRequest rejects unsupported requests. It also records quota notifications, which can arrive at any time.
func (c *client) rejectRequest(m *message) {
	if m.Method == "quota/status_update" {
		c.quotaResetAt = quotaResetAt(m.Params)
	}
	c.conn.rejectRequest(m)
}

// initialize performs the handshake. It offers no file system and no terminals, so the agent uses its own, which stay
// inside its process tree.
func (c *client) initialize() error {
	var answer sdk.InitializeResponse
	request := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	request.ClientCapabilities.Auth.Meta = sdk.Meta{"gateway": agent.Encode(true)} // See codexLogin.
	if err := c.call(sdk.AgentMethodInitialize, request, &answer, startTimeout); err != nil {
		return err
	}
	c.speaksACP, c.features = true, answer.AgentCapabilities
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

func (c *client) newSession(job agent.Job, timeLimit time.Duration) (sdk.SessionId, error) {
	var answer sdk.NewSessionResponse
	err := c.openSession(job, sdk.AgentMethodSessionNew, newSessionRequest(job), &answer, timeLimit)
	if err == nil && answer.SessionId == "" {
		err = errors.New("its new session has no id")
	}
	return answer.SessionId, err
}

func newSessionRequest(job agent.Job) sdk.NewSessionRequest {
	return sdk.NewSessionRequest{Cwd: job.Dir, McpServers: toolServers(job)}
}

// openSession sends a request that starts or continues a conversation, and notes the models that its answer offers.
func (c *client) openSession(job agent.Job, method string, request, answer any, timeLimit time.Duration) error {
	var raw json.RawMessage
	err := c.callLoggedIn(job, method, request, &raw, timeLimit)
	if c.models = readModelChoice(raw); err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(raw, answer)
}

// callLoggedIn repeats a request that Codex refuses for lack of a login. Codex uses an API key from its environment only when told to.
func (c *client) callLoggedIn(job agent.Job, method string, request, answer any, timeLimit time.Duration) error {
	err := c.call(method, request, answer, timeLimit)
	if refusal, ok := errors.AsType[*sdk.RequestError](err); !ok || refusal.Code != authRequired || !c.isCodex() {
		return err
	}
	login := codexLogin(variablesOf(job.Env))
	if login == nil {
		return err
	}
	if err := c.call(sdk.AgentMethodAuthenticate, login, nil, timeLimit); err != nil {
		return err
	}
	return c.call(method, request, answer, timeLimit)
}

// onlyTools omits Errand's tools for reporting steps and completion. The driver already reports both, and a second
// source would conflict with it.
var onlyTools = []string{"--tool=get_task", "--tool=ask_human", "--tool=deliver_file"}

func toolServers(job agent.Job) []sdk.McpServer {
	if job.Tools == nil {
		return []sdk.McpServer{}
	}
	server := &sdk.McpServerStdio{
		Name: job.Tools.Name, Command: job.Tools.Command, Args: slices.Concat(job.Tools.Args, onlyTools), Env: []sdk.EnvVariable{},
	}
	for _, tool := range job.Tools.TaskTools {
		server.Args = append(server.Args, "--tool="+tool)
	}
	for _, entry := range job.Tools.Env {
		name, value, _ := strings.Cut(entry, "=")
		server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	return []sdk.McpServer{{Stdio: server}}
}
