package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	createToken = `mutation($input: CreateTokenInput!) { createToken(input: $input) { secret token { id } } }`
	revokeToken = `mutation($id: ID!) { revokeToken(id: $id) { id } }`
)

// tokenMadeBy returns a client whose ID is its new token's.
func tokenMadeBy(maker *apptest.Client, input ...vars) *apptest.Client {
	made := maker.Do(createToken, vars{"input": with(vars{"name": "made"}, input...)}).Get("createToken")
	token := maker.As(made.Get("secret").String())
	token.ID = made.Get("token.id").String()
	return token
}

func linkMadeBy(maker *apptest.Client) vars {
	return vars{"code": maker.Do(`mutation { createSignInLink { code } }`).Get("createSignInLink.code").String()}
}

func (w *world) signInThrough(maker *apptest.Client) *apptest.Client {
	return w.As(w.As("").Do(redeem, linkMadeBy(maker)).Get("redeemSignInLink.token").String())
}

func TestNothingThatATokenObtainsOutlivesIt(t *testing.T) {
	for name, end := range map[string]func(*world, *apptest.Client){
		"expired":    func(w *world, _ *apptest.Client) { w.Clock.Advance(4 * time.Second) },
		"revoked":    func(w *world, maker *apptest.Client) { w.admin.Do(revokeToken, vars{"id": maker.ID}) },
		"logged out": func(_ *world, maker *apptest.Client) { maker.Do(`mutation { logout { id } }`) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.admin.Do(changePassword, vars{"new": "first password"})
			maker := tokenMadeBy(w.admin, vars{"expiresAt": w.Clock.Now().Add(4 * time.Second)})
			afterNewPassword := w.As(maker.Do(changePassword, vars{"current": "first password", "new": "second password"}).Get("changePassword.token").String())
			child, signIn, unusedLink := tokenMadeBy(maker), w.signInThrough(maker), linkMadeBy(maker)
			obtained := []*apptest.Client{
				child, tokenMadeBy(child), tokenMadeBy(maker, vars{"expiresAt": w.Clock.Now().Add(time.Hour)}),
				tokenMadeBy(maker, vars{"botId": w.bot.ID}), maker.NewBot("new"), maker.NewMember("invited@example.com", "ADMIN"),
				signIn, tokenMadeBy(signIn), w.signInThrough(signIn), afterNewPassword,
			}
			for _, c := range obtained {
				c.Do(whoAmI)
			}
			const describe = `query($id: ID!) { node(id: $id) { ... on Token { parentId dependentCount expiresAt } } }`
			ofMaker, ofChild := w.admin.Do(describe, vars{"id": maker.ID}).Get("node"), w.admin.Do(describe, vars{"id": child.ID}).Get("node")
			require.EqualValues(t, 6, ofMaker.Get("dependentCount").Int())
			require.Equal(t, maker.ID, ofChild.Get("parentId").String())
			require.Equal(t, ofMaker.Get("expiresAt").Raw, ofChild.Get("expiresAt").Raw)

			end(w, maker)
			for _, c := range obtained {
				w.refusesToken(c)
			}
			w.As("").Try(redeem, unusedLink).Refused("UNAUTHENTICATED", "")
			w.bot.Do(whoAmI)
		})
	}
}

func TestATokenMadeFromASignInOutlivesThatSignIn(t *testing.T) {
	w := newWorld(t)
	maker := tokenMadeBy(w.admin)
	invited := maker.NewMember("invited@example.com", "MEMBER")
	withPassword := w.As(invited.Do(changePassword, vars{"new": "first password"}).Get("changePassword.token").String())
	loggedIn := w.As(w.As("").Do(login, vars{"input": vars{"email": "invited@example.com", "password": "first password"}}).Get("login.token").String())
	tokens := []*apptest.Client{tokenMadeBy(withPassword), tokenMadeBy(loggedIn)}

	w.admin.Do(revokeToken, vars{"id": maker.ID})
	loggedIn.Do(`mutation { logout { id } }`)
	w.Clock.Advance(31 * 24 * time.Hour)
	w.refusesToken(withPassword)
	for _, token := range tokens {
		require.Equal(t, "[null,null,0]",
			token.Do(`{ viewer { tokens { parentId expiresAt dependentCount } } }`).Get("viewer.tokens.0.[parentId,expiresAt,dependentCount]").Raw)
	}
	w.cursor = w.admin.Do(`{ eventCursor }`).Get("eventCursor").String() // The audit log's events are no longer kept.
}

func TestATokenThatExpiresCannotSetItsOwnersFirstPassword(t *testing.T) {
	w := newWorld(t)
	maker := tokenMadeBy(w.admin, vars{"expiresAt": w.Clock.Now().Add(time.Hour)})
	for _, c := range []*apptest.Client{maker, w.signInThrough(maker)} {
		c.Try(changePassword, vars{"new": "first password"}).Refused("FORBIDDEN", "")
	}
	maker.NewMember("invited@example.com", "MEMBER").Do(changePassword, vars{"new": "first password"})
}

func (w *world) tryAdminLogin(password string) *apptest.Reply {
	return w.As("").Try(login, vars{"input": vars{"email": "admin@localhost", "password": password}})
}

func TestAFirstPasswordEndsWithTheTokenThatSetIt(t *testing.T) {
	for name, through := range map[string]func(*world, *apptest.Client) *apptest.Client{
		"the token":     func(_ *world, maker *apptest.Client) *apptest.Client { return maker },
		"its sign-in":   (*world).signInThrough,
		"a child token": func(_ *world, maker *apptest.Client) *apptest.Client { return tokenMadeBy(maker) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			maker := tokenMadeBy(w.admin)
			through(w, maker).Do(changePassword, vars{"new": "first password"})
			w.As(w.tryAdminLogin("first password").OK().Get("login.token").String()).
				Do(changePassword, vars{"current": "first password", "new": "second password"})
			loggedIn := w.As(w.tryAdminLogin("second password").OK().Get("login.token").String())
			token := tokenMadeBy(loggedIn)

			w.admin.Do(revokeToken, vars{"id": maker.ID})
			w.refusesToken(loggedIn)
			w.refusesToken(token)
			w.tryAdminLogin("second password").Refused("UNAUTHENTICATED", "")

			w.admin.Do(changePassword, vars{"new": "the owner's password"})
			w.tryAdminLogin("the owner's password").OK()
		})
	}
}

func TestAPasswordThatIsChangedThroughTheOperatorsLinkIsTiedToNothing(t *testing.T) {
	w := newWorld(t)
	maker := tokenMadeBy(w.admin)
	maker.Do(changePassword, vars{"new": "first password"})
	operator, err := app.Open(t.Context(), w.Config)
	require.NoError(t, err)
	defer operator.Close()
	asAdmin, err := operator.Accounts.AsFirstAdmin(t.Context())
	require.NoError(t, err)
	link, err := operator.Accounts.CreateSignInLink(asAdmin, "", false)
	require.NoError(t, err)
	w.As(w.As("").Do(redeem, vars{"code": link.Code}).Get("redeemSignInLink.token").String()).
		Do(changePassword, vars{"current": "first password", "new": "second password"})
	maker.Do(changePassword, vars{"current": "second password", "new": "third password"})

	w.admin.Do(revokeToken, vars{"id": maker.ID})
	w.tryAdminLogin("third password").OK()
}

func TestATokenThatIsMadeInARaceWithItsMakersRevocationEndsToo(t *testing.T) {
	w := newWorld(t)
	maker := tokenMadeBy(w.admin)
	links := []vars{linkMadeBy(maker), linkMadeBy(maker), linkMadeBy(maker)}
	_, replies := race(8, func(i int) *apptest.Reply {
		switch {
		case i < len(links):
			return w.As("").Try(redeem, links[i])
		case i == len(links):
			return w.admin.Try(revokeToken, vars{"id": maker.ID})
		}
		return maker.Try(createToken, vars{"input": vars{"name": "late"}})
	})
	replies[len(links)].OK()
	for _, reply := range replies {
		require.Contains(t, []string{"", "UNAUTHENTICATED"}, reply.Code())
		w.refusesToken(w.As(reply.Get("data.createToken.secret").String() + reply.Get("data.redeemSignInLink.token").String()))
	}
}
