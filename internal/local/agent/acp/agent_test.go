//go:build linux || darwin

package acp_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/local/agent"
)

const agentFlag = "--scripted-agent"

// TestMain lets the test binary also act as an agent, built on the SDK's own connection.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != agentFlag {
		os.Exit(m.Run())
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	a := &scriptedAgent{traits: os.Args[2:], ready: make(chan struct{})}
	a.conn = sdk.NewAgentSideConnection(a, os.Stdout, os.Stdin)
	close(a.ready)
	<-a.conn.Done()
}

// The ways in which the scripted agent can differ from one that loads its conversations.
const (
	resumes     = "resumes"
	forgets     = "forgets"
	replaysLate = "replays-late"
	loggedOut   = "logged-out"
	isGemini    = "is-gemini"
	isOpenCode  = "is-opencode"
	isCodex     = "is-codex"
	isCline     = "is-cline"
	isUpToDate  = "is-up-to-date"
	fromFuture  = "from-the-future"
)

// act is one thing that the scripted agent does in a turn.
type act struct {
	Run    string                        `json:",omitempty"`
	Line   string                        `json:",omitempty"` // written as it is
	Update json.RawMessage               `json:",omitempty"`
	Ask    *sdk.RequestPermissionRequest `json:",omitempty"`
	// Impatient makes Ask cancel its request once the file "give-up" exists.
	Impatient bool                `json:",omitempty"`
	End       *sdk.PromptResponse `json:",omitempty"`
	Fail      *sdk.RequestError   `json:",omitempty"`
}

// scriptedAgent follows the script that a prompt names. It keeps these files in its directory: "heard" has the
// prompts, "outcomes" the answers to its requests, "requests" what else it was sent, and "ID.history" a conversation.
type scriptedAgent struct {
	sdk.Agent
	traits []string
	conn   *sdk.AgentSideConnection
	ready  chan struct{}
}

func (a *scriptedAgent) is(trait string) bool { return slices.Contains(a.traits, trait) }

func note(file, line string) error {
	f, err := os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, line)
	return errors.Join(err, f.Close())
}

func (a *scriptedAgent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	<-a.ready
	answer := sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber, AgentInfo: &sdk.Implementation{Name: "Scripted"}}
	answer.AgentCapabilities.LoadSession = !a.is(resumes) && !a.is(forgets)
	if a.is(resumes) {
		answer.AgentCapabilities.SessionCapabilities.Resume = &sdk.SessionResumeCapabilities{}
	}
	for trait, name := range map[string]string{
		isGemini: "gemini-cli", isOpenCode: "OpenCode", isCodex: "@agentclientprotocol/codex-acp", isCline: "cline",
	} {
		if a.is(trait) {
			answer.AgentInfo.Name, answer.AgentInfo.Version = name, "0.61.0"
		}
	}
	if a.is(isUpToDate) {
		answer.AgentInfo.Version = "0.100.0"
	}
	if a.is(fromFuture) {
		answer.ProtocolVersion = 99
	}
	return answer, nil
}

func (a *scriptedAgent) NewSession(_ context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	if a.is(loggedOut) {
		return sdk.NewSessionResponse{}, sdk.NewAuthRequired(nil)
	}
	id := rand.Text()
	return sdk.NewSessionResponse{SessionId: sdk.SessionId(id)},
		errors.Join(os.WriteFile(id+".history", nil, 0o600), note("requests", "new "+string(agent.Encode(r.McpServers))))
}

func (*scriptedAgent) SetSessionMode(_ context.Context, r sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	return sdk.SetSessionModeResponse{}, note("requests", "mode "+string(r.ModeId))
}

func (a *scriptedAgent) ResumeSession(_ context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	return sdk.ResumeSessionResponse{}, note("requests", "resume "+string(agent.Encode(r.McpServers)))
}

func (a *scriptedAgent) LoadSession(_ context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	history, err := os.ReadFile(string(r.SessionId) + ".history")
	if err != nil {
		return sdk.LoadSessionResponse{}, sdk.NewRequestError(-32002, "No such session", nil)
	}
	var replay strings.Builder
	for _, update := range []sdk.SessionUpdate{sdk.UpdateUserMessageText(string(history)), sdk.UpdateAgentMessageText("Replayed.")} {
		fmt.Fprintf(&replay, `{"jsonrpc":"2.0","method":"session/update","params":%s}`+"\n",
			agent.Encode(sdk.SessionNotification{SessionId: r.SessionId, Update: update}))
	}
	if a.is(replaysLate) {
		err = os.WriteFile("replay", []byte(replay.String()), 0o600)
	} else {
		fmt.Print(replay.String())
	}
	return sdk.LoadSessionResponse{}, errors.Join(err, note("requests", "load "+string(agent.Encode(r.McpServers))))
}

// replayOn sends a line of a late replay, as if it had been queued ahead of the answer to a request.
func replayOn() {
	replay, _ := os.ReadFile("replay")
	if line, rest, ok := strings.Cut(string(replay), "\n"); ok {
		fmt.Println(line)
		_ = os.WriteFile("replay", []byte(rest), 0o600)
	}
}

func (*scriptedAgent) HandleExtensionMethod(_ context.Context, method string, _ json.RawMessage) (any, error) {
	replayOn()
	return nil, sdk.NewMethodNotFound(method)
}

func (*scriptedAgent) Cancel(context.Context, sdk.CancelNotification) error {
	return note("requests", "cancel")
}

var scriptName = regexp.MustCompile(`\[script (.+?)\]`)

func (a *scriptedAgent) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	replayOn()
	prompt := r.Prompt[0].Text.Text
	err := errors.Join(note("heard", prompt), note(string(r.SessionId)+".history", prompt))
	for _, block := range r.Prompt[1:] {
		err = errors.Join(err, note("requests", "link "+block.ResourceLink.Uri))
	}
	acts := []act{say("Done.")}
	if name := scriptName.FindStringSubmatch(prompt); name != nil {
		script, _ := os.ReadFile(name[1])
		acts = nil
		err = errors.Join(err, json.Unmarshal(script, &acts))
	}
	for _, next := range acts {
		switch {
		case err != nil:
		case next.End != nil:
			return *next.End, nil
		case next.Fail != nil:
			return sdk.PromptResponse{}, next.Fail
		default:
			err = a.perform(ctx, r.SessionId, next)
		}
	}
	if ctx.Err() != nil {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, err
}

func (a *scriptedAgent) perform(ctx context.Context, session sdk.SessionId, next act) (err error) {
	switch {
	case next.Run != "":
		return exec.CommandContext(ctx, "sh", "-c", next.Run).Run()
	case next.Ask != nil:
		ctx, giveUp := context.WithCancel(context.WithoutCancel(ctx))
		defer giveUp()
		if next.Impatient {
			go func() {
				_ = exec.CommandContext(ctx, "sh", "-c", await("give-up")).Run()
				giveUp()
			}()
		}
		next.Ask.SessionId = session
		answer, err := a.conn.RequestPermission(ctx, *next.Ask)
		if selected := answer.Outcome.Selected; err == nil && selected != nil {
			return note("outcomes", string(selected.OptionId))
		}
		return note("outcomes", "cancelled")
	case next.Update != nil:
		_, err = fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":%s}}`+"\n", session, next.Update)
	default:
		_, err = fmt.Println(next.Line)
	}
	return err
}
