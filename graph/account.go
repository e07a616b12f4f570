package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
)

func (r queryResolver) Viewer(ctx context.Context) (*model.Viewer, error) {
	caller, err := auth.From(ctx)
	return &model.Viewer{Caller: caller}, err
}

func actorOf(v *model.Viewer) id.ID { return v.ActorID }

func (r viewerResolver) Actor(ctx context.Context, v *model.Viewer) (model.Actor, error) {
	return loader.Load(ctx, v, actorOf, r.links.Actors)
}

func (r viewerResolver) Workspace(ctx context.Context, v *model.Viewer) (*account.Workspace, error) {
	return loadOne(ctx, v.WorkspaceID, r.accounts.Workspaces)
}

func (r viewerResolver) Tokens(ctx context.Context, v *model.Viewer) ([]*account.Token, error) {
	return loader.Load(ctx, v, actorOf, r.accounts.TokensOf)
}

func (r workspaceResolver) Members(ctx context.Context, w *account.Workspace) ([]*model.Member, error) {
	return loadByParent(ctx, w, func(ctx context.Context, _ []id.ID) (map[id.ID][]*model.Member, error) {
		users, err := r.accounts.Members(ctx)
		var members []*model.Member
		for _, u := range users {
			members = append(members, &model.Member{User: u, Role: u.Role})
		}
		return map[id.ID][]*model.Member{w.ID: members}, err
	})
}

func (r memberResolver) Tokens(ctx context.Context, m *model.Member) ([]*account.Token, error) {
	return loadByParent(ctx, m, r.accounts.TokensOf)
}

func (r mutationResolver) AddMember(ctx context.Context, input account.NewMember) (*model.MemberPayload, error) {
	return memberPayload(r.accounts.AddMember(ctx, input))
}

func (r mutationResolver) UpdateMember(ctx context.Context, userID id.ID, role auth.Role) (*model.MemberPayload, error) {
	return memberPayload(r.accounts.SetRole(ctx, userID, role))
}

func (r mutationResolver) RemoveMember(ctx context.Context, userID id.ID, revokeBotTokens bool) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: userID}, r.accounts.RemoveMember(ctx, userID, revokeBotTokens)
}

func (r mutationResolver) UpdateProfile(ctx context.Context, userID *id.ID, input account.ProfileChanges) (*model.MemberPayload, error) {
	return memberPayload(r.accounts.UpdateProfile(ctx, orZero(userID), input))
}

func (r memberResolver) Invitation(ctx context.Context, m *model.Member) (*account.Token, error) {
	return loadByParent(ctx, m, r.accounts.InvitationsOf)
}

func (r mutationResolver) RevokeInvitation(ctx context.Context, userID id.ID) (*model.MemberPayload, error) {
	return memberPayload(r.accounts.RevokeInvitation(ctx, userID))
}

func memberPayload(u *account.User, err error) (*model.MemberPayload, error) {
	if err != nil {
		return nil, err
	}
	return &model.MemberPayload{Member: &model.Member{User: u, Role: u.Role}}, nil
}

func (r mutationResolver) CreateToken(ctx context.Context, input account.NewToken) (*model.CreateTokenPayload, error) {
	t, secret, err := r.accounts.CreateToken(ctx, input)
	return &model.CreateTokenPayload{Token: t, Secret: secret}, err
}

func (r mutationResolver) RevokeToken(ctx context.Context, tokenID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: tokenID}, r.accounts.RevokeToken(ctx, tokenID)
}

func (r tokenResolver) CreatedBy(ctx context.Context, t *account.Token) (*account.User, error) {
	return loader.Load(ctx, t, func(t *account.Token) id.ID { return t.CreatedByID }, r.accounts.NamedUsers)
}

func (tokenResolver) ParentID(_ context.Context, t *account.Token) (*id.ID, error) {
	return text.OrNil(t.ParentID), nil
}

func (r tokenResolver) DependentCount(ctx context.Context, t *account.Token) (int, error) {
	return loadByParent(ctx, t, r.accounts.DependentCounts)
}
