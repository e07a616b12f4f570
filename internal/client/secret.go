package client

import "regexp"

// secret matches an execution's secret or an API token, also one whose end was cut off with the text around it.
var secret = regexp.MustCompile(`(errand_exec_)[0-9a-z]{26}_[\w-]{1,43}|(errand_(?:user|bot|link)_)[a-z2-7]{16,26}`)

// HideSecrets blanks Errand's secrets in a text that others will read. JSON stays valid, and nothing gets longer.
func HideSecrets(said string) string { return secret.ReplaceAllString(said, "${1}${2}[hidden]") }
