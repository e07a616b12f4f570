package sso

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/loopback"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
)

// Config is the operator's settings for single sign-on, which is off without an Issuer.
type Config struct {
	Issuer, ClientID, ClientSecret string
	// Domains and Groups each, unless empty, say who may sign in. With neither, only existing members may.
	Domains, Groups []string
	// Role is what a new member gets. It is VIEWER unless set.
	Role string
	// Workspace is a slug, or empty for the oldest workspace.
	Workspace string
}

// Complete checks the settings, and returns them in their normal form.
func (c Config) Complete() (Config, error) {
	c.Role = strings.ToUpper(cmp.Or(strings.TrimSpace(c.Role), string(auth.Viewer)))
	c.Domains, c.Groups = slices.Clone(c.Domains), slices.Clone(c.Groups)
	for i, domain := range c.Domains {
		c.Domains[i] = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(domain), "@"))
		if c.Domains[i] == "" || strings.ContainsAny(c.Domains[i], "*@/ ") {
			return c, fmt.Errorf("the OpenID domain %q is not a domain; write it as example.com", domain)
		}
	}
	for i, group := range c.Groups {
		c.Groups[i] = strings.TrimSpace(group)
	}
	switch {
	case c.Issuer == "" && (c.ClientID != "" || c.ClientSecret != "" || len(c.Domains)+len(c.Groups) > 0):
		return c, errors.New("single sign-on has no provider; set --oidc-issuer too")
	case c.Issuer == "":
	case !isSafeIssuer(c.Issuer):
		return c, fmt.Errorf("the OpenID issuer %q is not an https URL; write it as https://accounts.example.com", c.Issuer)
	case c.ClientID == "":
		return c, errors.New("single sign-on has no client; set --oidc-client-id to the id that the provider gave you")
	case !slices.Contains([]auth.Role{auth.Viewer, auth.Member, auth.Admin}, auth.Role(c.Role)):
		return c, fmt.Errorf("the OpenID role %q is not a role; give viewer, member or admin", c.Role)
	}
	return c, nil
}

// isSafeIssuer allows plain HTTP only on this machine, since whoever can alter the provider's keys can sign in as anyone.
func isSafeIssuer(issuer string) bool {
	u, err := url.Parse(issuer)
	if err != nil || u.Host == "" {
		return false
	}
	return u.Scheme == "https" || u.Scheme == "http" && loopback.IsHostOf(u)
}

// claims are what a provider says about a person.
type claims struct {
	Email string `json:"email"`
	// EmailVerified is a boolean, which some providers send as text.
	EmailVerified any      `json:"email_verified"`
	Name          string   `json:"name"`
	Groups        []string `json:"groups"`
}

// admit returns who a person is, or why they may not sign in.
func (c Config) admit(subject string, said claims) (account.Identity, error) {
	email := strings.ToLower(said.Email)
	who := account.Identity{Issuer: c.Issuer, Subject: subject, Email: email, Name: said.Name, Workspace: c.Workspace}
	if len(c.Domains)+len(c.Groups) > 0 {
		who.JoinAs = auth.Role(c.Role)
	}
	switch domain := email[strings.LastIndex(email, "@")+1:]; {
	case email == "":
		return who, fault.Forbidden("the provider did not give your email address; ask its administrator to release it to Errand")
	case fmt.Sprint(said.EmailVerified) != "true":
		return who, fault.Forbidden("the provider has not verified the address %s; verify it there, and try again", email)
	case len(c.Domains) > 0 && !slices.Contains(c.Domains, domain):
		return who, fault.Forbidden("addresses at %s may not sign in here; use another account", domain)
	case len(c.Groups) > 0 && !slices.ContainsFunc(said.Groups, func(group string) bool { return slices.Contains(c.Groups, group) }):
		return who, fault.Forbidden("%s is in none of the groups that may sign in here; ask the provider's administrator", email)
	}
	return who, nil
}
