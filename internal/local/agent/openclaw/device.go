package openclaw

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/agent"
)

const (
	protocolVersion = 4
	clientID        = "gateway-client"
	clientMode      = "backend"
	role            = "operator"
)

// scopes leave out operator.admin, which would give the agent the tools of the gateway's owner.
var scopes = []string{"operator.read", "operator.write"}

// device is the key that identifies the runner to a gateway. A remote gateway pairs with it. A local gateway needs it
// too, because only the connection or the device that started a run may abort it.
type device ed25519.PrivateKey

func (d *Driver) loadDevice() (device, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.device != nil {
		return d.device, nil
	}
	seed, err := os.ReadFile(d.cfg.KeyFile)
	if errors.Is(err, fs.ErrNotExist) {
		seed = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(seed)
		err = atomicfile.Write(d.cfg.KeyFile, seed, atomicfile.Private)
	}
	switch {
	case err != nil:
		return nil, &agent.Error{Message: fmt.Sprintf("cannot keep a device key for OpenClaw: %v; pass a --data-dir that you can write to", err)}
	case len(seed) != ed25519.SeedSize:
		return nil, &agent.Error{Message: fmt.Sprintf("%q is not a device key; remove it, and approve the new device in OpenClaw", d.cfg.KeyFile)}
	}
	d.device = device(ed25519.NewKeyFromSeed(seed))
	return d.device, nil
}

// challenge is the gateway's first message.
type challenge struct {
	Nonce string `json:"nonce"`
	Time  int64  `json:"ts"`
}

// answer returns the parameters of the request "connect".
func (d device) answer(c challenge, token string) object {
	public := d[ed25519.SeedSize:]
	sum := sha256.Sum256(public)
	id, encode := hex.EncodeToString(sum[:]), base64.RawURLEncoding.EncodeToString
	signed := strings.Join([]string{
		"v3", id, clientID, clientMode, role, strings.Join(scopes, ","), strconv.FormatInt(c.Time, 10), token, c.Nonce, runtime.GOOS, "",
	}, "|")
	params := object{
		"minProtocol": protocolVersion, "maxProtocol": protocolVersion, "role": role, "scopes": scopes,
		"client": object{"id": clientID, "displayName": "Errand", "version": "1", "platform": runtime.GOOS, "mode": clientMode},
		"caps":   []string{"session-scoped-events"}, // Otherwise every connection gets the events of every session.
		"device": object{
			"id": id, "publicKey": encode(public), "signedAt": c.Time, "nonce": c.Nonce,
			"signature": encode(ed25519.Sign(ed25519.PrivateKey(d), []byte(signed))),
		},
	}
	if token != "" {
		params["auth"] = object{"token": token}
	}
	return params
}
