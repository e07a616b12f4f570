package client

// WebhookChanges is an UpdateWebhookInput by field name. It is a map so that the digest can be absent, which keeps it,
// or nil, which turns it off.
type WebhookChanges map[string]any
