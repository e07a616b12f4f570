package notify

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skip2/go-qrcode"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/record"
)

// publicNtfy is the server that ntfy's apps use by default.
const publicNtfy = "https://ntfy.sh"

// Phone is a person's own ntfy topic.
type Phone struct {
	Webhook *Webhook
	// URL is the topic to subscribe to. Whoever knows it can read its notifications and press their buttons.
	URL string
}

// QRCode returns the URL as a QR code: a PNG in a data URL.
func (p *Phone) QRCode() (string, error) {
	const pixelsPerModule = -6
	png, err := qrcode.Encode(p.URL, qrcode.Medium, pixelsPerModule)
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(png), err
}

// ConnectPhone gives the caller an ntfy topic with a random name, in place of those that they had. It returns the one
// that they have if that still works and is on the same server.
//
// Only an admin may name the server, since the server posts to it. The default is the one that was last set up in the workspace.
func (s *Service) ConnectPhone(ctx context.Context, server string) (phone *Phone, err error) {
	caller, err := auth.Person(ctx, auth.Member)
	if server = strings.TrimSpace(server); server != "" {
		_, err = auth.Person(ctx, auth.Admin)
	}
	_, scopeErr := auth.Self(ctx)
	if err = fault.First(err, scopeErr); err != nil {
		return nil, err
	}
	w := &Webhook{Row: record.NewRow(id.Webhook, caller.WorkspaceID), Types: slices.Clone(noticeTypes)}
	if w.Cursor, err = s.Events.Head(ctx); err != nil {
		return nil, err
	}
	to, err := s.newTopic(ctx, caller.WorkspaceID, server)
	if err != nil {
		return nil, err
	}
	if phone, err = s.workingPhone(ctx, caller, server, to); phone != nil || err != nil {
		return phone, err
	}
	if err := s.greet(ctx, to); err != nil {
		return nil, err
	}
	err = s.DB.Transact(ctx, func(tx *db.Tx) error {
		eventlog.Lock(tx, caller.WorkspaceID)
		tx.Queue(db.SQL("UPDATE workspaces SET ntfy_server = $1 WHERE id = $2", to.sharedServer(), caller.WorkspaceID))
		if err := s.apply(ctx, tx, caller, w, Changes{URL: new(to.String()), Format: new(Ntfy)}); err != nil {
			return err
		}
		if err := s.deletePhones(ctx, tx, caller); err != nil {
			return err
		}
		phone = &Phone{Webhook: w, URL: to.String()}
		return s.insert(ctx, tx, caller, w)
	})
	return phone, err
}

// workingPhone returns the topic that the caller has, if it still works and any server that they named is its own.
func (s *Service) workingPhone(ctx context.Context, caller auth.Caller, named string, to topic) (phone *Phone, err error) {
	err = s.DB.Transact(ctx, func(tx *db.Tx) error {
		delegation, err := account.Delegate(ctx, tx, caller)
		if err != nil {
			return err
		}
		all, err := db.All[Webhook](ctx, db.Select[Webhook](tx, caller.WorkspaceID).Where("user_id = ? AND NOT disabled", caller.ActorID).Order("id"))
		for _, own := range all {
			if had, err := s.topicOf(own); err == nil && own.Delegation == delegation && (named == "" || had.server() == to.server()) {
				phone = &Phone{Webhook: own, URL: had.String()}
			}
		}
		return err
	})
	return phone, err
}

// greet posts a new topic's first message, so that a topic which works is never replaced by one that does not.
func (s *Service) greet(ctx context.Context, to topic) error {
	body, err := json.Marshal(ntfyMessage{Topic: to.name(), Title: "Connected to Errand", Message: "Questions that are asked from now on arrive here."})
	if err != nil {
		return err
	}
	if failure := s.Client.Post(ctx, to.server(), http.Header{}, body); failure != nil {
		return fault.Invalid("server", "%s took no message (%s); give an ntfy server's address, without a topic", to.sharedServer(), failure.Reason)
	}
	return nil
}

// workspaceServer returns the server that the workspace's phones last used, or else that of its latest ntfy webhook, or else the public one.
func (s *Service) workspaceServer(ctx context.Context, workspaceID id.ID) (server string, err error) {
	if err := s.DB.NewRaw("SELECT ntfy_server FROM workspaces WHERE id = ?", workspaceID).Scan(ctx, &server); err != nil || server != "" {
		return server, err
	}
	w, err := db.One[Webhook](ctx, db.Select[Webhook](s.DB, workspaceID).Where("format = ?", Ntfy).Order("id DESC"))
	if w == nil {
		return publicNtfy, err
	}
	latest, err := s.topicOf(w)
	if err != nil {
		return "", fault.Conflict("the workspace's ntfy server cannot be read, since %s; an admin must name it again", err)
	}
	return latest.sharedServer(), nil
}

// newTopic returns a topic with a random name on a server, or else on the workspace's.
func (s *Service) newTopic(ctx context.Context, workspaceID id.ID, server string) (_ topic, err error) {
	if server == "" {
		if server, err = s.workspaceServer(ctx, workspaceID); err != nil {
			return topic{}, err
		}
	}
	if err := s.Client.CheckURL("server", server); err != nil {
		return topic{}, err
	}
	u, err := url.Parse(server)
	if err != nil {
		return topic{}, err
	}
	return parseTopic(u.JoinPath("errand-" + strings.ToLower(rand.Text())).String())
}

// OwnPhone returns the caller's latest ntfy webhook, or nil.
func (s *Service) OwnPhone(ctx context.Context) (*Webhook, error) {
	caller, err := auth.From(ctx)
	if err != nil || caller.IsConfined() {
		return nil, err
	}
	return db.One[Webhook](ctx, db.Select[Webhook](s.DB, caller.WorkspaceID).Where("user_id = ?", caller.ActorID).Order("id DESC"))
}

// DisconnectPhone deletes the caller's ntfy topics, so that their buttons no longer work. It returns the caller's id.
func (s *Service) DisconnectPhone(ctx context.Context) (id.ID, error) {
	caller, err := auth.Self(ctx)
	if err != nil {
		return "", err
	}
	return caller.ActorID, s.DB.Transact(ctx, func(tx *db.Tx) error { return s.deletePhones(ctx, tx, caller) })
}

func (s *Service) deletePhones(ctx context.Context, tx *db.Tx, caller auth.Caller) error {
	own, err := db.All[Webhook](ctx, db.Select[Webhook](tx, caller.WorkspaceID).Where("user_id = ?", caller.ActorID).For("UPDATE"))
	for _, w := range own {
		s.remove(tx, caller, w)
	}
	return err
}

func (s *Service) topicOf(w *Webhook) (topic, error) {
	written, err := s.Key.Open(w.ID, w.SealedURL)
	if err != nil {
		return topic{}, err
	}
	return parseTopic(written)
}

// disableIfOrphaned disables an ntfy webhook whose person may no longer read the workspace, and reports whether it did.
func (s *Service) disableIfOrphaned(ctx context.Context, read *Webhook) (bool, error) {
	if read.Format != Ntfy {
		return false, nil
	}
	if _, holds, err := s.Accounts.Delegator(ctx, read.Delegation); holds || err != nil {
		return false, err
	}
	return true, s.change(ctx, read.ID, func(tx *db.Tx, w *Webhook) error {
		if w.Delegation == read.Delegation {
			w.Disabled, w.LastError = true, new("its person has been removed, or the token that it was set up with has ended; connect the phone again")
		}
		return s.save(ctx, tx, w, tx.Now)
	})
}
