// Package id makes and reads Errand's identifiers.
package id

import (
	"strings"

	"go.jetify.com/typeid"
)

// ID is a kind and a UUIDv7, such as task_01h455vb4pex5vsknk084sn02q.
// The empty ID stands for none, and is stored as NULL.
type ID string

// Kind is the prefix that says what an ID names.
type Kind string

// The kinds of ID.
const (
	Installation    Kind = "installation"
	Workspace       Kind = "workspace"
	User            Kind = "user"
	Token           Kind = "token"
	Bot             Kind = "bot"
	Runner          Kind = "runner"
	Document        Kind = "document"
	DocumentVersion Kind = "version"
	Task            Kind = "task"
	Session         Kind = "session"
	Pretask         Kind = "pretask"
	Subtask         Kind = "subtask"
	Checkpoint      Kind = "checkpoint"
	Check           Kind = "check"
	Comment         Kind = "comment"
	FileRequest     Kind = "filerequest"
	Diff            Kind = "diff"
	Execution       Kind = "execution"
	Step            Kind = "step"
	Intervention    Kind = "intervention"
	Message         Kind = "message"
	Deliverable     Kind = "deliverable"
	Attachment      Kind = "attachment"
	Blob            Kind = "blob"
	Webhook         Kind = "webhook"
	Trigger         Kind = "trigger"
	Delivery        Kind = "delivery"
	Rule            Kind = "rule"
	AuditEntry      Kind = "audit"
	Request         Kind = "request"
)

// New returns an ID that was never used before.
func New(kind Kind) ID {
	return ID(typeid.Must(typeid.WithPrefix(string(kind))).String())
}

// Kind returns what the ID names, or "" if it is malformed.
func (i ID) Kind() Kind {
	parsed, err := typeid.FromString(string(i))
	if err != nil {
		return ""
	}
	return Kind(parsed.Prefix())
}

// Suffix returns the part after the kind.
func (i ID) Suffix() string {
	_, suffix, _ := strings.Cut(string(i), "_")
	return suffix
}
