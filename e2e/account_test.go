package e2e

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	whoAmI         = `{ viewer { role actor { id } } }`
	login          = `mutation($input: LoginInput!) { login(input: $input) { token viewer { role tokens { createdBy { name } } workspace { slug members { role } } } } }`
	changePassword = `mutation($current: String, $new: String!) { changePassword(current: $current, new: $new) { token } }`
	redeem         = `mutation($code: String!) { redeemSignInLink(code: $code) { token } }`
	setRole        = `mutation($id: ID!, $role: Role!) { updateMember(id: $id, role: $role) { member { role } } }`
	removeMember   = `mutation($id: ID!) { removeMember(id: $id) { id } }`
)

func (w *world) refusesToken(c *apptest.Client) {
	w.t.Helper()
	c.Try(whoAmI).Refused("UNAUTHENTICATED", "")
}

func TestAPasswordSignsInUntilLogoutOrExpiry(t *testing.T) {
	w := newWorld(t)
	credentials := vars{"email": " Admin@LOCALHOST ", "password": "caf\u00e9 au lait"}
	w.As("").Try(login, vars{"input": with(credentials, vars{"password": ""})}).Refused("UNAUTHENTICATED", "")
	w.admin.Try(changePassword, vars{"new": "short"}).Refused("INVALID_INPUT", "new")
	w.admin.Do(changePassword, vars{"new": "cafe\u0301 au lait"})

	wrong := w.As("").Try(login, vars{"input": with(credentials, vars{"password": "wrong password"})})
	wrong.Refused("UNAUTHENTICATED", "")
	require.Equal(t, wrong.Body, w.As("").Try(login, vars{"input": with(credentials, vars{"email": "nobody\x00@example.com"})}).Body)

	signIn := w.As("a.stale.token").Do(login, vars{"input": credentials}).Get("login")
	require.JSONEq(t, `{"role": "ADMIN", "tokens": [{"createdBy": {"name": "Admin"}}], "workspace": {"slug": "default", "members": [{"role": "ADMIN"}]}}`,
		signIn.Get("viewer").Raw)
	first, second := w.As(signIn.Get("token").String()), w.As(w.As("").Do(login, vars{"input": credentials}).Get("login.token").String())

	claims := strings.Split(first.Token, ".")[1]
	w.refusesToken(w.As(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + claims + "."))
	first.Do(`mutation { logout { id } }`)
	w.refusesToken(first)
	second.Do(whoAmI)
	w.Clock.Advance(30 * 24 * time.Hour)
	w.refusesToken(second)
}

func TestChangingAPasswordNeedsTheOldOneAndEndsOtherSignIns(t *testing.T) {
	w := newWorld(t)
	invited := w.admin.NewMember("member@example.com", "MEMBER")
	script := w.As(invited.Do(`mutation { createToken(input: {name: "script"}) { secret } }`).Get("createToken.secret").String())
	member := w.As(invited.Do(changePassword, vars{"new": "first password"}).Get("changePassword.token").String())
	w.refusesToken(invited)

	member.Try(changePassword, vars{"new": "second password"}).Refused("INVALID_INPUT", "current")
	member.Do(changePassword, vars{"current": "first password", "new": "second password"})
	w.As("").Try(login, vars{"input": vars{"email": "member@example.com", "password": "first password"}}).Refused("UNAUTHENTICATED", "")
	script.Do(whoAmI)

	kept := strings.Join(w.stored(), "")
	require.Contains(t, kept, "$argon2id$")
	for _, secret := range []string{"second password", script.Token, w.bot.Token} {
		require.NotContains(t, kept, strings.TrimPrefix(strings.TrimPrefix(secret, "errand_user_"), "errand_bot_"))
	}
}

func TestAnAddressInTwoWorkspacesNamesOneOnlyIfItMust(t *testing.T) {
	w := newWorld(t)
	for admin, password := range map[*apptest.Client]string{w.admin: "same password", w.NewWorkspace("b"): "same password", w.NewWorkspace("c"): "own password"} {
		admin.NewMember("both@example.com", "MEMBER").Do(changePassword, vars{"new": password})
	}
	slug := func(input vars) *apptest.Reply {
		return w.As("").Try(login, vars{"input": with(vars{"email": "both@example.com"}, input)})
	}
	slug(vars{"password": "same password"}).Refused("INVALID_INPUT", "workspace")
	require.Equal(t, "b", slug(vars{"password": "same password", "workspace": "b"}).OK().Get("login.viewer.workspace.slug").String())
	require.Equal(t, "c", slug(vars{"password": "own password"}).OK().Get("login.viewer.workspace.slug").String())
}

func TestASignInLinkWorksOnceAndIsNoToken(t *testing.T) {
	w := newWorld(t)
	const create = `mutation { createSignInLink { url code expiresAt } }`
	replaced, link := w.admin.Do(create).Get("createSignInLink"), w.admin.Do(create).Get("createSignInLink")
	w.As("").Try(redeem, vars{"code": replaced.Get("code").String()}).Refused("UNAUTHENTICATED", "")
	code := link.Get("code").String()
	require.Equal(t, w.URL+"/sign-in#code="+code, link.Get("url").String())
	w.refusesToken(w.As(code))
	w.As("").Try(redeem, vars{"code": w.admin.Token}).Refused("UNAUTHENTICATED", "")

	codes, _ := race(5, func(int) *apptest.Reply { return w.As("").Try(redeem, vars{"code": code}) })
	require.Equal(t, map[string]int{"": 1, "UNAUTHENTICATED": 4}, codes)
	stale := w.admin.Do(create).Get("createSignInLink")
	w.Clock.Advance(stale.Get("expiresAt").Time().Sub(w.Clock.Now()))
	w.As("").Try(redeem, vars{"code": stale.Get("code").String()}).Refused("UNAUTHENTICATED", "")
}

func TestAFormerAdminsInvitationsEnd(t *testing.T) {
	w := newWorld(t)
	former := w.admin.NewMember("former@example.com", "ADMIN")
	code := former.Do(`mutation($id: ID) { createSignInLink(userId: $id) { code } }`, vars{"id": w.admin.ID}).Get("createSignInLink.code").String()
	w.admin.Do(setRole, vars{"id": former.ID, "role": "VIEWER"})
	require.Equal(t, "VIEWER", former.Do(whoAmI).Get("viewer.role").String())
	w.As("").Try(redeem, vars{"code": code}).Refused("UNAUTHENTICATED", "")
}

func TestTheLastAdminStays(t *testing.T) {
	w := newWorld(t)
	w.unchanged(func() {
		w.admin.Try(setRole, vars{"id": w.admin.ID, "role": "MEMBER"}).Refused("CONFLICT", "")
		w.admin.Try(removeMember, vars{"id": w.admin.ID}).Refused("CONFLICT", "")
	})
	both := []*apptest.Client{w.admin, w.admin.NewMember("second@example.com", "ADMIN")}
	codes, _ := race(2, func(i int) *apptest.Reply { return both[i].Try(setRole, vars{"id": both[i].ID, "role": "MEMBER"}) })
	require.Equal(t, map[string]int{"": 1, "CONFLICT": 1}, codes)
}

func TestARemovedMemberLosesTheirTokensAndKeepsTheirHistory(t *testing.T) {
	w := newWorld(t)
	member := w.admin.NewMember("member@example.com", "MEMBER")
	script := w.As(member.Do(`mutation { createToken(input: {name: "script"}) { secret } }`).Get("createToken.secret").String())
	r := runOf(member.Do(createTask, vars{"input": vars{"botId": w.bot.ID, "title": "Theirs"}}).Get("createTask.task"))
	w.expect("TaskCreated")

	w.admin.Do(removeMember, vars{"id": member.ID})
	w.refusesToken(member)
	w.refusesToken(script)
	require.Equal(t, "member@example.com", w.task(r, `creator { name }`).Get("creator.name").String())
	require.Len(t, w.admin.Do(`{ viewer { workspace { members { role } } } }`).Get("viewer.workspace.members").Array(), 1)
	require.NotEqual(t, member.ID, w.admin.NewMember("member@example.com", "VIEWER").ID)
}

func TestATokenShowsItsLastUseAndExpires(t *testing.T) {
	w := newWorld(t)
	const create = `mutation($input: CreateTokenInput!) { createToken(input: $input) { secret token { id lastUsedAt } } }`
	expires := w.Clock.Now().Add(time.Hour).In(time.FixedZone("", 5*3600+1800))
	made := w.admin.Do(create, vars{"input": vars{"name": "ci", "botId": w.bot.ID, "expiresAt": expires.Format(time.RFC3339)}}).Get("createToken")
	require.Nil(t, made.Get("token.lastUsedAt").Value())
	token := w.As(made.Get("secret").String())
	require.True(t, strings.HasPrefix(token.Token, "errand_bot_"))
	require.Equal(t, w.bot.ID, token.Do(whoAmI).Get("viewer.actor.id").String())

	listed := w.admin.Do(`{ bots { tokens { lastUsedAt expiresAt } } }`).Get("bots.0.tokens.0")
	require.Equal(t, w.Clock.Now().UTC().Format(time.RFC3339), listed.Get("lastUsedAt").String())
	require.Equal(t, expires.UTC().Format(time.RFC3339), listed.Get("expiresAt").String())
	w.Clock.Advance(time.Hour)
	w.refusesToken(token)

	w.admin.Try(create, vars{"input": vars{"name": "ci", "expiresAt": "2001-01-01T00:00:00Z"}}).Refused("INVALID_INPUT", "expiresAt")
	w.admin.Try(create, vars{"input": vars{"name": "ci", "botId": ""}}).Refused("NOT_FOUND", "botId")
}

func TestBadAccountInputNamesItsField(t *testing.T) {
	w := newWorld(t)
	w.admin.NewBot("taken")
	w.unchanged(func() {
		for _, c := range []struct{ mutation, code, field string }{
			{`addMember(input: {email: "no address", name: "A"}) { member { role } }`, "INVALID_INPUT", "email"},
			{`addMember(input: {email: "A <a@example.com>", name: "A"}) { member { role } }`, "INVALID_INPUT", "email"},
			{`addMember(input: {email: "a@example.com", name: " "}) { member { role } }`, "INVALID_INPUT", "name"},
			{`addMember(input: {email: "ADMIN@localhost", name: "A"}) { member { role } }`, "CONFLICT", "email"},
			{`createBot(input: {name: ""}) { secret }`, "INVALID_INPUT", "name"},
			{`createBot(input: {name: " taken "}) { secret }`, "CONFLICT", "name"},
			{`createBot(input: {name: "a", maxConcurrency: 0}) { secret }`, "INVALID_INPUT", "maxConcurrency"},
			{`updateBot(id: "` + w.bot.ID + `", input: {name: "taken"}) { bot { id } }`, "CONFLICT", "name"},
			{`createToken(input: {name: "\u0000"}) { secret }`, "INVALID_INPUT", "name"},
		} {
			w.admin.Try(`mutation { `+c.mutation+` }`).Refused(c.code, c.field)
		}
	})
}
