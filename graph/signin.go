package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/graph/transport"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/sso"
)

func (r mutationResolver) Login(ctx context.Context, input account.Credentials) (*model.LoginPayload, error) {
	return signedIn(ctx)(r.accounts.Login(ctx, input))
}

func (r mutationResolver) RedeemSignInLink(ctx context.Context, code string) (*model.LoginPayload, error) {
	ctx, cancel := context.WithTimeout(ctx, auth.CheckTimeout)
	defer cancel()
	return signedIn(ctx)(r.accounts.RedeemSignInLink(ctx, code))
}

func (r mutationResolver) ChangePassword(ctx context.Context, current *string, next string) (*model.LoginPayload, error) {
	return signedIn(ctx)(r.accounts.ChangePassword(ctx, orZero(current), next))
}

// signedIn builds the payload of a sign-in. Its fields are then resolved as the person who signed in.
func signedIn(ctx context.Context) func(*account.SignIn, error) (*model.LoginPayload, error) {
	return func(s *account.SignIn, err error) (*model.LoginPayload, error) {
		if err != nil {
			return nil, err
		}
		auth.Become(ctx, s.Caller)
		transport.KeepSignIn(ctx, s.Token, account.SignInLife)
		return &model.LoginPayload{Token: s.Token, ExpiresAt: s.ExpiresAt, Viewer: &model.Viewer{Caller: s.Caller}}, nil
	}
}

func (r mutationResolver) CreateSignInLink(ctx context.Context, userID *id.ID, resetsPassword bool) (*model.SignInLinkPayload, error) {
	link, err := r.accounts.CreateSignInLink(ctx, orZero(userID), resetsPassword)
	if err != nil {
		return nil, err
	}
	return &model.SignInLinkPayload{URL: link.URL(transport.BaseURL(ctx)), Code: link.Code, ExpiresAt: link.ExpiresAt}, nil
}

func (r mutationResolver) Logout(ctx context.Context) (*model.DeletePayload, error) {
	tokenID, err := r.accounts.Logout(ctx)
	if err == nil {
		transport.ForgetSignIn(ctx)
	}
	return &model.DeletePayload{ID: tokenID}, err
}

func (r queryResolver) SignInLink(ctx context.Context, code string) (*account.LinkTarget, error) {
	ctx, cancel := context.WithTimeout(ctx, auth.CheckTimeout)
	defer cancel()
	return r.accounts.LinkTarget(ctx, code)
}

func (r queryResolver) SingleSignOnURL(ctx context.Context) (url *string, _ error) {
	if r.hasSingleSignOn {
		url = new(transport.BaseURL(ctx) + sso.StartPath)
	}
	return url, nil
}
