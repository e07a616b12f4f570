package account

import (
	"cmp"
	"context"
	"net/mail"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// ProfileChanges are changes to a person's name and address. A nil field is left unchanged.
type ProfileChanges struct {
	Name, Email *string
	IfRevision  *string
}

// Revision changes with the person's name and address.
func (u *User) Revision() string { return record.Revision(u.Name, u.Email) }

// UpdateProfile changes the caller's name or address or, for an admin, those of the member with userID.
func (s *Service) UpdateProfile(ctx context.Context, userID id.ID, in ProfileChanges) (u *User, err error) {
	caller, userID, err := selfOrAdmin(ctx, userID)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		if u, err = lockMember(ctx, tx, caller.WorkspaceID, "userId", userID); err != nil {
			return err
		}
		before := *u
		if err := fault.First(record.CheckRevision(in.IfRevision, u.Revision()), u.setProfile(in.Name, in.Email)); err != nil {
			return err
		}
		if u.Email != before.Email || in.Email != nil && caller.Has(auth.Admin) {
			u.EmailUnconfirmed = !caller.Has(auth.Admin)
		}
		if u.Email != before.Email && u.ID != caller.ActorID { // The account may now be meant for somebody else.
			u.SSOIssuer, u.SSOSubject = "", ""
		}
		if _, err := tx.NewUpdate().Model(u).WherePK().Exec(ctx); err != nil {
			return explainEmailConflict(u, err)
		}
		if u.Revision() != before.Revision() {
			s.audit.Record(tx, caller, audit.MemberChanged, u.ID, "Changed %s <%s> to %s <%s>", before.Name, before.Email, u.Name, u.Email)
		} else if before.EmailUnconfirmed && !u.EmailUnconfirmed {
			s.audit.Record(tx, caller, audit.MemberChanged, u.ID, "Confirmed that %s belongs to %s", u.Email, u.Name)
		}
		return nil
	})
	return u, err
}

// selfOrAdmin returns the caller, and the member whom they act on: the one with userID, or else themselves.
func selfOrAdmin(ctx context.Context, userID id.ID) (auth.Caller, id.ID, error) {
	caller, err := auth.Self(ctx)
	if userID = cmp.Or(userID, caller.ActorID); err == nil && userID != caller.ActorID {
		caller, err = auth.Person(ctx, auth.Admin)
	}
	return caller, userID, err
}

func (u *User) setProfile(name, email *string) error {
	if email != nil {
		if err := text.CheckName("email", *email); err != nil {
			return err
		}
		u.Email = normalize(*email)
		if address, err := mail.ParseAddress(u.Email); err != nil || address.Address != u.Email {
			return fault.Invalid("email", "%q is not an address; write it as name@example.com", *email)
		}
	}
	if name == nil {
		return nil
	}
	u.Name = strings.TrimSpace(*name)
	return text.CheckName("name", *name)
}

func explainEmailConflict(u *User, err error) error {
	if db.Violates(err, "users_email") {
		return fault.New(fault.CodeConflict, "email", "%s is a member already", u.Email)
	}
	return err
}
